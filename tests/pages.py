"""What a person would see of a page in a browser."""

_IN_SIGHT = """element => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const middle = (left + right) / 2, points = [[middle, top + 3], [middle, bottom - 3]];
  points.push([left + 3, (top + bottom) / 2], [right - 3, (top + bottom) / 2]);
  return points.every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
}"""
_ENGLISH_ONLY = """exempt => [...document.body.querySelectorAll("*:not(script)")]
  .flatMap((element) => [
    ...["aria-label", "placeholder"].map((name) => element.getAttribute(name) ?? ""),
    ...(element.closest(exempt + ", .formula, dt, [scope=col], b") ? [] : [...element.childNodes])
      .filter((node) => node.nodeType === Node.TEXT_NODE && /[a-z]{3}/i.test(node.data))
      .map(() => element.textContent),
  ])
  .filter((text) => /[a-z]{3}/i.test(text) && !/\\p{Script=Han}/u.test(text))"""


def is_in_sight(page, selector):
    """Within the window, and with nothing over it."""
    return page.locator(selector).first.evaluate(_IN_SIGHT)


def english_only(page, users_own):
    """The labels that have no Chinese beside them."""
    return page.evaluate(_ENGLISH_ONLY, users_own)
