"""A person at a page of `play`. With SHOTS set to a folder, the tests leave screenshots."""

import os
from pathlib import Path

from playwright.sync_api import expect

from screens import faint_texts, overflows

expect.set_options(timeout=30_000)


def hold_moves(page, path="move"):
    """Holds a page's requests, as a slow link does. It returns what lets them through."""
    held, pattern = [], f"**/api/{path}*"
    page.route(pattern, lambda route: held.append(route))
    return lambda: [each.continue_() for each in held] and page.unroute(pattern)


def lose_the_reply(route):
    """Lets the server take a request, and then breaks the connection."""
    route.fetch()
    route.abort()


class Person:
    """Plays by mouse, by touch on a phone's screen, or by keyboard alone."""

    def __init__(self, page, means):
        self.page, self.means = page, means

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def middle(self, target):
        target.scroll_into_view_if_needed()
        x, y, width, height = target.bounding_box().values()
        return x + width / 2, y + height / 2

    def reach(self, target):
        expect(target).to_be_enabled()
        for _ in range(80):
            if target.evaluate("each => each === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    def press(self, name):
        target = self.button(name)
        if self.means == "keyboard":
            self.reach(target)
            self.page.keyboard.press("Enter")
        else:
            target.tap() if self.means == "touch" else target.click()

    def pick(self, group, place):
        radios = group.get_by_role("radio")
        if self.means == "keyboard":
            self.reach(group.locator("input:checked").or_(radios.first).last)
            self.page.keyboard.press("Space")
            while not radios.nth(place).is_checked():
                self.page.keyboard.press("ArrowRight")
        else:
            radios.nth(place).tap() if self.means == "touch" else radios.nth(place).click()

    def type(self, text):
        box = self.page.get_by_role("textbox")
        self.reach(box) if self.means == "keyboard" else box.click()
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def trace(self):
        """From the middle of the pad, an eighth of the way right and a quarter down."""
        pad, page = self.page.locator(".pad"), self.page
        if self.means == "keyboard":
            self.reach(pad)
            there, back = ["Right"] * 4 + ["Down"] * 8, ["Left"] * 4 + ["Up"] * 8
            for key in ["", *there, "", *back]:
                page.keyboard.press(f"Arrow{key}" if key else "Space")
            return
        pad.scroll_into_view_if_needed()
        x, y, width, _ = pad.bounding_box().values()
        start, end = (
            {"x": x + 1 + (width - 2) * across, "y": y + 1 + (width - 2) * down}
            for across, down in [(1 / 2, 1 / 2), (5 / 8, 3 / 4)]
        )
        if self.means == "mouse":
            page.mouse.move(**start)
            page.mouse.down()
            page.mouse.move(**end, steps=4)
            page.mouse.up()
        else:
            screen = page.context.new_cdp_session(page)
            for kind, points in [("Start", [start]), ("Move", [end]), ("End", [])]:
                touch = {"type": f"touch{kind}", "touchPoints": points}
                screen.send("Input.dispatchTouchEvent", touch)

    def sees(self, text):
        expect(self.page.get_by_text(text)).to_be_visible()

    def shot(self, name, whole=True):
        """The page must fit its screen, and be legible in both schemes."""
        assert not overflows(self.page)
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            assert not faint_texts(self.page)
            if folder := os.environ.get("SHOTS"):
                file = Path(folder, f"{name}-{self.means}-{scheme}.png")
                self.page.screenshot(path=file, full_page=whole)
