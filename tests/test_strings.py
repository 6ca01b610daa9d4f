import pytest

import datapipe_lib as dp
from datapipe_lib import strings


def test_half_a_character_survives_a_regular_expression():
    cut = strings.substr("café", 0, 4)
    assert strings.regex_replace(cut, "a", "o") == b"cof\xc3"


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("a\n", "a$", b"a\n"),
        ("a\n", "(?m)a$", b"-\n"),
        ("a$!", "[$]", b"a-!"),
        ("a, b", "[[:punct:]]", b"a- b"),
        ("a\v b", r"\s", b"a\v-b"),
        ("abc", "b*", b"-a-c-"),
    ],
)
def test_patterns_are_read_as_tensorflow_reads_them(text, pattern, expected):
    assert strings.regex_replace(text, pattern, "-") == expected


@pytest.mark.parametrize(("pattern", "rewrite"), [("(", ""), (r"\p{Han}", ""), ("a", r"\1")])
def test_a_bad_pattern_or_rewrite_is_refused(pattern, rewrite):
    with pytest.raises(dp.errors.InvalidArgumentError, match="regex_replace: cannot"):
        strings.regex_replace("a", pattern, rewrite)


def test_splitting_adds_one_ragged_axis():
    sentences = strings.split(["a b.c", ""], ".")
    assert strings.split(sentences).to_list() == [[[b"a", b"b"], [b"c"]], [[]]]
    assert strings.split([["a b"], ["c"]]).to_list() == [[[b"a", b"b"]], [[b"c"]]]
    assert strings.split([]).to_list() == []


def test_trailing_zero_bytes_are_kept():
    assert strings.lower(b"A\0") == strings.join([b"a", b"\0"]) == b"a\0"


@pytest.mark.parametrize("text", ["1_0", "", "3000000000", "1.0"])
def test_to_number_names_what_it_cannot_read(text):
    with pytest.raises(dp.errors.InvalidArgumentError, match=f"'{text}' is not a valid int32"):
        strings.to_number(["1", text], "int32")
