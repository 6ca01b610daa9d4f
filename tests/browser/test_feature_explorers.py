from playwright.sync_api import expect

import datapipe_lib as dp

MARKUP = "</script><b>x</b>"


def test_the_map_moves_with_its_scrubber(open_saved):
    embedding = dp.layers.Embedding(2, 2, vocabulary=[MARKUP, "dog"], seed=0)
    model = dp.training.SoftmaxRegression(2, front=embedding)
    pairs = dp.Dataset.from_tensors(([0, 1], [1, 0]))
    widget = dp.widgets.embedding_map(model, pairs, {"odd": [MARKUP], "pets": ["dog"]}, epochs=40)
    page = open_saved(widget, dark=True, width=400)
    page.emulate_media(reduced_motion="reduce")
    expect(page.locator(".dp-name")).to_have_text([MARKUP, "dog"])
    expect(page.locator(".dp-narration")).to_have_text("Before training.")

    def gap():
        one, other = (dot.bounding_box() for dot in page.locator(".dp-dot").all())
        return abs(one["x"] - other["x"]) + abs(one["y"] - other["y"])

    before = gap()
    page.locator(".dp-scrubber").fill(str(len(widget.points) - 1))
    expect(page.locator(".dp-narration")).to_contain_text("After batch 40.")
    assert gap() > 3 * before
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_explorers_follow_their_controls(lab):
    page = lab.run(
        [
            "import datapipe_lib as dp\ndp.widgets.encoding_explorer()",
            "dp.widgets.text_explorer(corpus=['to be or not to be'])",
            "dp.widgets.bins_explorer({'square': [n * n for n in range(100)]}, num_bins=4)",
        ]
    )
    notes = page.locator(".dp-beside footer")
    page.get_by_label("Category").fill("INLAND")
    expect(notes.first).to_have_text("'INLAND' is in the vocabulary, at index 2.")
    page.get_by_label("Category").fill(MARKUP)
    expect(notes.first).to_contain_text(f"'{MARKUP}' is unknown")

    output = page.locator(".dp-steps .dp-card").last.locator("b")
    page.get_by_label("Your text").fill("To BE, or to bee")
    expect(output).to_have_text(["2", "3", "4", "2", "1"])
    page.get_by_label("Output", exact=True).select_option("count")
    expect(output).to_have_text(["1", "2", "1", "1"])
    page.get_by_label("Tokens", exact=True).select_option("subwords")
    expect(page.locator(".dp-code").first).to_contain_text("BytePairTokenizer")
    expect(page.locator(".dp-steps .unknown")).to_have_count(0)

    figure = page.locator(".dp-figure")
    before = figure.get_attribute("src")
    page.get_by_role("button", name="equally wide").click()
    expect(page.locator(".dp-caption").last).to_contain_text("fullest bin has 50 values")
    expect(figure).not_to_have_attribute("src", before)


CONTRAST = """(trail) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const paint = (color, opacity) => {
    Object.assign(canvas, { fillStyle: color, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((x) => (x / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = paint(getComputedStyle(trail.closest("svg")).backgroundColor, 1);
  return paint(getComputedStyle(trail).stroke, getComputedStyle(trail).opacity) / behind;
}"""


def test_trails_of_every_colour_are_legible_in_the_dark_theme(open_saved):
    model = dp.training.SoftmaxRegression(2, front=dp.layers.Embedding(10, 2))
    groups = {f"group {row}": [row] for row in range(10)}
    widget = dp.widgets.embedding_map(model, dp.Dataset.from_tensors(([0, 1], [1, 0])), groups)
    trails = open_saved(widget, dark=True).locator(".dp-trail")
    expect(trails).to_have_count(10)
    assert min(trail.evaluate(CONTRAST) for trail in trails.all()) > 2
