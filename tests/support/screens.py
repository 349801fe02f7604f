"""What a page looks like on a laptop and a phone, in light and dark."""

import re

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
SCREENS = [(size, scheme) for size in (LAPTOP, PHONE) for scheme in ("light", "dark")]

_TEXTS = """() => {
  const texts = {};
  for (const each of document.querySelectorAll("body *:not(:disabled, svg *)")) {
    const text = [...each.childNodes].find((e) => e.nodeType === Node.TEXT_NODE && e.data.trim());
    if (!text || !each.checkVisibility()) continue;
    let ground = each;
    const clear = () => getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)";
    while (clear()) ground = ground.parentElement;
    const colours = [getComputedStyle(each).color, getComputedStyle(ground).backgroundColor];
    texts[colours] = [text.data, ...colours];
  }
  return Object.values(texts);
}"""


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def faint_texts(page):
    """One text of each visible pair of colours whose contrast is under WCAG's 4.5."""

    def light(colour):
        parts = (int(each) / 255 for each in re.findall(r"\d+", colour)[:3])
        linear = (e / 12.92 if e <= 0.04045 else ((e + 0.055) / 1.055) ** 2.4 for e in parts)
        return 0.05 + sum(w * e for w, e in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    texts = page.evaluate(_TEXTS)
    assert texts
    return [e for e in texts if max(map(light, e[1:])) < 4.5 * min(map(light, e[1:]))]
