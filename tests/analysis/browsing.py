"""Checks that the tests of the page and of the report share."""

PHONE = {"width": 360, "height": 740}
MARKUP = '<script>window.ran=1</script><img src=x onerror="window.ran=1">'


def markup_stayed_text(page):
    return page.evaluate("window.ran === undefined && !document.querySelector('body script, img')")


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
