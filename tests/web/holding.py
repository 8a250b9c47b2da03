"""Holds up a page's request, so that a test can act while it is under way."""


def hold_next(page, pattern):
    """Returns a function that waits for that request, and gives its route."""
    routes = []

    def hold(route):
        routes.append(route)
        page.evaluate("window.held = true")

    def arrived():
        page.locator("body").evaluate(
            "async () => { while (!window.held) await new Promise(requestAnimationFrame); }"
        )
        return routes[0]

    page.evaluate("window.held = false")
    page.route(pattern, hold, times=1)
    return arrived
