import pytest

from storage.markup import shown


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Bell &amp; Co&#8217;s <em>mill</em> burns", "Bell & Co’s mill burns"),
        ("&lt;b&gt;Oil&lt;/b&gt; &amp;amp; gas", "Oil & gas"),
        ("Standard Oil <SRD> <b>rose</b>", "Standard Oil <SRD> rose"),
        ("Browsers drop the <font> tag", None),
        ("R&D at AT&T; profit < cost", None),
        ("<b>Worm</b> spreads by <script>go()</script>", None),
    ],
)
def test_a_title_is_shown_as_a_reader_sees_it(given, expected):
    assert shown(given, given) == (expected or given)
