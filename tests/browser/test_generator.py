from playwright.sync_api import expect

import datapipe_lib as dp


def test_a_generator_plays_in_the_player(open_saved):
    player = dp.widgets.watch_generator(lambda letters: sorted(letters), "ba")
    player.step = len(player.trace.steps) - 1
    page = open_saved(player, dark=True)
    expect(page.locator(".dp-widget").first).to_contain_text("your loop received 2 elements")
