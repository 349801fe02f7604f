// A value in the browser's storage, which outlasts the page. In a browser that forbids storage it lasts only as long as the page.

// `storage` is "localStorage", for all the browser's tabs, or "sessionStorage", for this one.
export function stored(storage, key) {
  let fallback = null;
  return {
    get() {
      try {
        return JSON.parse(window[storage].getItem(key)) ?? fallback;
      } catch {
        return fallback;
      }
    },
    set(value) {
      fallback = value;
      try {
        window[storage].setItem(key, JSON.stringify(value));
      } catch {
        // Storage is forbidden or full, so only `fallback` holds the value.
      }
    },
  };
}
