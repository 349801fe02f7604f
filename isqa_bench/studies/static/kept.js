// A value that outlasts the page. In a browser that forbids storage it lasts only as long as the page.

// `storage` is "localStorage", for all the browser's tabs, or "sessionStorage", for this one.
export function kept(storage, key) {
  let own = null;
  return {
    get() {
      try {
        return JSON.parse(window[storage].getItem(key)) ?? own;
      } catch {
        return own;
      }
    },
    set(value) {
      own = value;
      try {
        window[storage].setItem(key, JSON.stringify(value));
      } catch {
        // `own` has it
      }
    },
  };
}
