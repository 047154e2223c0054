import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import LineCollection
from matplotlib.patches import Ellipse
from numpy.testing import assert_allclose

from stylescope.analyses.maps.chart import large_map
from stylescope.report.dot_chart import dot_chart
from stylescope.report.drawing import house_style
from stylescope.report.looks import Look
from stylescope.report.wording import number, p_value, percent, shorten, size


def segments(axes):
    return [
        line
        for lines in axes.collections
        if isinstance(lines, LineCollection)
        for line in lines.get_segments()
    ]


def test_marks_and_intervals_lie_at_their_values():
    marks = pd.DataFrame(
        {"row": [1, 0], "value": [0.3, -0.1], "low": [0.2, -0.4], "high": [0.5, 0.1], "filled": [True, False]}
    )
    with house_style():
        (axes,) = dot_chart(marks.assign(panel="f", series="s"), ["first", "second"], "r").axes
    spots = {text.get_text(): text.get_position() for text in axes.texts}

    def at(value, label):
        """Read off the printed scale and the row's label."""
        return spots["0"][0] + (spots["0.2"][0] - spots["0"][0]) * value / 0.2, spots[label][1]

    dots = {line.get_mfc() == "white": line.get_xydata()[0] for line in axes.lines}
    assert_allclose([dots[True], dots[False]], [at(-0.1, "first"), at(0.3, "second")])
    bars = [[at(0.2, "second"), at(0.5, "second")], [at(-0.4, "first"), at(0.1, "first")]]
    assert_allclose(segments(axes)[-2:], bars)


@pytest.mark.parametrize(("label", "panels"), [("a", 1), ("W" * 90, 1), ("W" * 90, 12)])
def test_nothing_is_cut_off(label, panels):
    marks = pd.DataFrame({"row": 0, "panel": [f"sentence_length_{i}" for i in range(panels)], "series": "s"})
    with house_style():
        axis = "Distance from the group's centre (mean and standard deviation)"
        figure = dot_chart(marks.assign(value=0.5), [label], axis, fill_means=("yes", "no"))
        boxes = [artist.get_window_extent() for artist in (*figure.axes[0].texts, *figure.legends)]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_an_ellipse_is_drawn_as_matplotlib_would():
    shape = pd.DataFrame(
        {"x": [1.0], "y": 2.0, "width": 6.0, "height": 2.0, "angle": 30.0, "layer": 0, "id": "t"}
    )
    layers = pd.DataFrame({"label": ["a"], "look": [Look("red", "o")]})
    with house_style():
        (axes,) = large_map(shape, shape, layers, "m").axes
    to_circle = Ellipse((1, 2), 6, 2, angle=30).get_patch_transform().inverted()
    assert_allclose(np.linalg.norm(to_circle.transform(segments(axes)[0]), axis=1), 1)


@settings(derandomize=True)
@given(st.floats(0.049, 0.051) | st.floats(0, 1))
def test_rounding_never_moves_a_value_across_its_threshold(p):
    assert (float(p_value(p, 0.05)) < 0.05) == (p < 0.05)
    assert (percent(1 - p) == "100%") <= (p < 2e-9)  # it allows 1e-9 for rounding errors


@settings(derandomize=True)
@given(st.text())
def test_a_label_is_one_short_line(name):
    label = shorten(name, 12)
    assert len(label) <= 12
    assert all(char >= " " for char in label)


def test_sizes_agree_with_the_printed_number():
    assert [(number(r), size(r)) for r in (-0.001, 0.296, -0.5)] == [
        ("0.00", "very weak"),
        ("0.30", "moderate"),
        ("−0.50", "strong"),
    ]
