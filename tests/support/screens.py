"""What a page looks like on a laptop and a phone, in light and dark."""

import re

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
SCREENS = [(size, scheme) for size in (LAPTOP, PHONE) for scheme in ("light", "dark")]

_COLOURS = """each => {
  let ground = each;
  const clear = () => getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)";
  while (clear()) ground = ground.parentElement;
  return [getComputedStyle(each).color, getComputedStyle(ground).backgroundColor];
}"""


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def contrast(page, selector):
    """WCAG's ratio, of the first such element's text."""

    def light(colour):
        parts = (int(each) / 255 for each in re.findall(r"\d+", colour)[:3])
        linear = (e / 12.92 if e <= 0.04045 else ((e + 0.055) / 1.055) ** 2.4 for e in parts)
        return 0.05 + sum(w * e for w, e in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    low, high = sorted(map(light, page.locator(selector).first.evaluate(_COLOURS)))
    return high / low
