"""Only the text nodes of HTML reach the translator, and all else comes back byte for byte."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.html import TaggedHtml


@pytest.mark.parametrize(
    "html",
    [
        "<!DOCTYPE html>\r\n<title>TEXT</title><style>p > text {}</style>\n<P class = text>TEXT</P>\n",
        "<script>if (a<b) text('</p>')</script>TEXT<!-- text --> TEXT<script>text",
        "<button disabled>TEXT</button> <a title='a > text'>TEXT <img alt=text></a>",
        'TEXT <span translate="NO">text <span>text</span> text &copy;</span> TEXT',
        "<div translate=no>text<p>text <i translate=yes>TEXT</i></div>TEXT<b class='a notranslate'>text</b>",
        "<ul><li translate=no>text<li>TEXT</ul><p translate=no>text<br>text<p>TEXT",
        "<pre>text\n  text</pre>TEXT <code>text</code><textarea>text</textarea><input translate=no>TEXT",
        "<b>TEXT<i>TEXT</b>TEXT</i></u>TEXT <!-- text <b>text",
        "TEXT &lt;html-1/&gt; &amp;amp; <img>TEXT",
    ],
)
def test_only_text_nodes_change(html):
    page = TaggedHtml(html.replace("TEXT", "text"))
    assert page.as_html(page.message.replace("text", "TEXT")) == html


def test_the_message_has_characters_and_plain_tags():
    page = TaggedHtml("<p>\n I don&#39;t\n  <b id=1>R&amp;D</b> <code>x</code></p> <p>a < b</p>")
    assert page.message == """I don't <html-3>R&D</html-3> <html-7/><br html="10"/>a < b"""
    assert page.as_html(page.message) == "<p>\n I don't <b id=1>R&amp;D</b> <code>x</code></p> <p>a &lt; b</p>"
    assert page.as_html(page.message.replace("<html-7/>", "")) is None


@given(st.lists(st.sampled_from(["<b>", "</b>", "<p>", "</p>", "<script>", "<!--c-->", "<br/>", "a", "<![x]>", ".\n"])))
def test_a_message_that_is_not_changed_gives_the_html_again(parts):
    try:
        page = TaggedHtml("".join(parts))
    except InputError:
        assert "<![x]>" in parts
    else:
        assert page.as_html(page.message) == "".join(parts)
