import textwrap

import datapipe_lib as dp


def never_called(*_):
    raise AssertionError("showing a dataset ran its function")


def test_the_repr_shows_branches_and_runs_no_user_code():
    labels = dp.Dataset.range(2, 9).map(never_called, dp.AUTOTUNE)
    pairs = dp.Dataset.zip(dp.Dataset.from_tensor_slices([[0.5, 1.5]]), labels)
    assert repr(pairs.repeat().batch(2, drop_remainder=True)) == textwrap.dedent("""\
        Dataset, endless
          ┌ from_tensor_slices(float32[1, 2])               float32[2]
          ┌ range(2, 9)                                     int64
          │ map(never_called, num_parallel_calls=AUTOTUNE)  unknown
          zip()                                             (float32[2], unknown)
          repeat()                                          (float32[2], unknown)
          batch(2, drop_remainder=True)                     (float32[2, 2], unknown)""")


def test_names_in_the_diagram_stay_text():
    html = dp.Dataset.from_tensors({"<script>": 1}).cache("<b>")._repr_html_()
    assert "<script>" not in html
    assert "<b>" not in html
    assert "&lt;script&gt;: int32" in html
