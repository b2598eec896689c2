"""Opens the page in Chromium, and reads what a user would see."""

import json

BOX_HEIGHT, AXIS_HEIGHT, LANE_HEIGHT = 20, 20, 24
UNITS = {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1}


def amount(text):
    """The count, or the nanoseconds, that a text starts with."""
    number, unit, *_ = *text.replace(",", "").replace("−", "-").split(), ""
    return float(number) * UNITS.get(unit, 1)


class Page:
    def __init__(self, browser, path, **options):
        self.browser, self.path, self.press = browser, path, browser.press
        browser.open(path, **options)
        # A canvas takes the final size of its box a frame after the layout gives it that.
        browser.settle()
        browser.settle()

    def each(self, selector, expression):
        """Its value for each element, which it calls `it`."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.browser.evaluate(f"{elements}.map(it => {expression})")

    def text(self, selector):
        return "\n".join(self.each(selector, "it.checkVisibility() ? it.innerText : ''"))

    def rows(self, table):
        return self.each(f"#{table} .body .row", "[...it.children].map(cell => cell.textContent)")

    def amounts(self, table, column=0, name=1):
        return {row[name]: amount(row[column]) for row in self.rows(table)}

    def totals(self):
        return self.amounts("functions", column=1, name=2)

    def point(self, selector, share, y):
        """At that share of its width, and so far below its top."""
        script = "(it.scrollIntoView({block: 'nearest'}), it.getBoundingClientRect().toJSON())"
        box = self.each(selector, script)[0]
        return box["left"] + share * box["width"], box["top"] + y

    def click(self, selector):
        self.browser.click(*self.point(selector, 0.5, 10))

    def box(self, share, depth):
        return self.point("#flame canvas", share, (depth + 0.5) * BOX_HEIGHT)

    def lane(self, share, row):
        return self.point("#timeline canvas", share, AXIS_HEIGHT + (row + 0.5) * LANE_HEIGHT)

    def tip(self, point):
        self.browser.mouse("Moved", *point)
        return self.text("#tip").splitlines()

    def pixel(self, sheet, point):
        """Red, green and blue."""
        x, y = point
        at = f"{x} - it.getBoundingClientRect().left, {y} - it.getBoundingClientRect().top"
        read = f"[...it.getContext('2d').getImageData({at}, 1, 1).data]"
        return self.each(f"#{sheet} canvas", read)[0][:3]
