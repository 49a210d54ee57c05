import pytest

from storage.markup import shown


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Bell &amp; Co&#8217;s <em>mill</em> burns", "Bell & Co’s mill burns"),
        ("&lt;b&gt;Oil&lt;/b&gt; &amp;amp; gas", "Oil & gas"),
        ("Standard Oil <SRD> <b>rose</b>", "Standard Oil <SRD> rose"),
        ("<p>Browsers keep the &lt;b&gt; tag</p>", "\nBrowsers keep the <b> tag\n"),
        ("Bell&amp;Howell; Caf&amp;eacute; Noir", "Bell&Howell; Café Noir"),
        ("Browsers drop the <font> tag", None),
        ("R&D at AT&T; profit < cost", None),
        ("<b>Worm</b> spreads by <script>go()</script>", None),
    ],
)
def test_a_title_is_shown_as_a_reader_sees_it(given, expected):
    assert shown(given, given) == (expected or given)


def test_a_part_loses_an_escaped_tag_that_is_closed_outside_it():
    whole = '&lt;a href="https://a.test/"&gt;Mill burns&lt;/a&gt; in Arden'
    assert shown(whole[: whole.index(" burns")], whole) == "Mill"
