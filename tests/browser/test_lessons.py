"""Every lesson, served by `kdash teach` and used with the mouse."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import listening


@pytest.fixture(scope="module")
def school():
    command = ["-m", "kdash", "teach", "--no-browser", "--port"]
    with listening(lambda port: [*command, str(port)]) as (url, _):
        yield url


@pytest.fixture
def attend(school, visit):
    def open_lesson(slug, opening):
        student = visit(f"{school}/{slug}", width=1280, height=720)  # a projector
        says(student, opening)
        student.expect_drawn(student.page.get_by_role("main"))
        expect(notice(student)).to_be_in_viewport(ratio=1)
        expect(student.page.locator(".tries")).to_be_in_viewport()
        return student

    return open_lesson


def notice(student):
    return student.page.locator("p[role=status]:has(b)")


def says(student, pattern):
    expect(notice(student)).to_contain_text(re.compile(pattern))


def press(student, button):
    student.page.get_by_role("button", name=button, exact=True).click()


def click(student, title, x, y):
    student.drag(student.card(title), (x, y))


def slide_to_end(student, index):
    student.page.get_by_role("slider").nth(index).press("End")


def test_the_index_leads_to_the_map_and_the_map_to_a_lesson(school, visit):
    student = visit(school)
    page = student.page
    expect(page.locator(".index a")).to_have_count(12)
    page.get_by_role("link", name="Map of the approaches").click()
    page.locator("label", has_text=re.compile("^Elbow$")).click()
    expect(page.locator("aside:visible")).to_contain_text("Thorndike")
    page.get_by_role("link", name="2. The elbow lies").click()
    says(student, "With k up to 10, the elbow finds 4 clusters in pure noise")
    slide_to_end(student, 0)
    says(student, "With k up to 40, the elbow finds 7")
    page.get_by_role("button", name="Toggle theme").click()
    page.get_by_role("link", name="Next").click()
    says(student, "The gap statistic answers")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_dragged_centres_get_stuck_and_another_student_sees_nothing_of_it(attend):
    student = attend("kmeans", "The 4 centres are placed")
    picture = student.card("Points and centres")
    # The blue centre to between the two lower clouds, then the pink one beside the orange.
    for path in [
        ((0.25, 0.72), (0.28, 0.72), (0.37, 0.72)),
        ((0.41, 0.38), (0.44, 0.38), (0.8, 0.42)),
    ]:
        press(student, "Step")
        says(student, "Every point joins")
        student.drag(picture, *path)
        says(student, "centres are placed")
    press(student, "Play")
    says(student, "Stuck in a local optimum")
    other = attend("kmeans", "The 4 centres are placed")
    press(other, "Play")
    says(other, "Settled at W")
    says(student, "Stuck in a local optimum")


def test_gap_follows_its_data_and_shows_other_references(attend):
    student = attend("gap", "answers k = 3, which is right")
    student.choose("Data", "Nine clusters in a grid")
    says(student, "answers k = 1, but the truth is 9")
    press(student, "Next reference")
    student.card("Reference 2 of 20, at k = 1")


def test_clicking_a_point_shows_its_a_and_b(attend):
    student = attend("silhouette", "It sits firmly")
    click(student, "Click a point", 0.36, 0.55)
    says(student, "The next cluster is farther than its own, but not twice as far")
    click(student, "The mean width at each k", 0.95, 0.5)
    says(student, "at k = 7")


def test_mojenas_constant_cuts_all_four_trees(attend):
    student = attend("tree", "At c = 3")
    slide_to_end(student, 0)
    says(student, r"At c = 10 .* 1 \(Ward\)")
    student.card("Single linkage: k = 1")


def test_the_consensus_builds_up(attend):
    student = attend("stability", "After one subsample")
    press(student, "Step")
    says(student, "After 2 subsamples")
    press(student, "Play")
    says(student, "After 50 subsamples")
    expect(student.page.get_by_role("button", name="Play again")).to_be_visible()


def test_nested_groups_follow_their_distance(attend):
    student = attend("nested", "both 3 and 9 are right")
    student.page.get_by_role("slider").first.press("Home")
    student.card("Silhouette says 9")


def test_clicking_the_curve_chooses_the_components(attend):
    student = attend("mixtures", "from 2 to 3 components")
    click(student, "Misfit and its two prices", 0.97, 0.5)
    says(student, "from 9 to 10 components")


def test_students_draw_their_own_points(attend):
    student = attend("breaking", "k-means misplaces")
    student.choose("Trouble", "Draw your own points")
    click(student, "Click or drag here", 0.2, 0.5)
    says(student, "Your 20 points")
    student.drag(student.card("Click or drag here"), (0.7, 0.2), (0.7, 0.5), (0.7, 0.8))
    says(student, r"Your [4-9]\d points.*“2 clusters”")
    expect(student.page.locator(".answers .chip")).to_have_count(11)
    before = int(re.search(r"Your (\d+)", notice(student).inner_text())[1])
    student.drag(student.card("Click or drag here"), (0.4, 0.3), (0.43, 0.3), (0.45, 0.3))
    says(student, f"Your {before + 20} points")  # and not the stroke before it again
    press(student, "Clear")
    says(student, "Draw at least")


def test_the_tournament_fills_in(attend):
    student = attend("tournament", "After 1 trial")
    press(student, "Play")
    says(student, r"After [2-9] trials.*The verdict of kdash has")
    press(student, "Pause")
    expect(student.page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect(student.page.locator(".busy")).to_have_count(0)
    trials = int(re.search(r"After (\d+)", notice(student).inner_text())[1])
    student.page.wait_for_timeout(1500)  # long enough for a further trial, were it still playing
    press(student, "Step")
    says(student, f"After {trials + 1} trials")
