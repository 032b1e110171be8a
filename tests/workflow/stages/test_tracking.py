import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import scipy.fft
import scipy.ndimage

from avworkbench.engine.vision import window
from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.lip_features import FEATURE_SCALES
from avworkbench.engine.vision.lip_motion import lip_motion
from avworkbench.engine.vision.lips import DOUBTFUL_BELOW
from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.media.video import grey_frames
from avworkbench.progress import Progress
from avworkbench.workflow.stages import corrections, tracking
from avworkbench.workflow.stages.corrections import correct_mouth
from avworkbench.workflow.stages.tracking import find_mouths, follow_mouths
from avworkbench.workflow.storage.memo import Memo

DEMO = Path(__file__).resolve().parents[3] / "resources" / "demo" / "demo.mp4"
FRAMES = 100
SIDE = 240
BLANK = [np.full((SIDE, SIDE), 60, np.uint8)]


def write(path, *panels, rate=25):
    """A video of grey panels side by side."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "qp": "12"})
        stream.height, stream.width = np.hstack([panel[0] for panel in panels]).shape
        for pictures in zip(*panels, strict=True):
            rgb = np.dstack(3 * [np.hstack(pictures)])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    return path


def moved(pictures, shifts):
    return [
        cv2.warpAffine(
            picture,
            np.array([[1.0, 0, x], [0, 1, y]]),
            picture.shape[::-1],
            borderMode=cv2.BORDER_REPLICATE,
        )
        for picture, (x, y) in zip(pictures, shifts, strict=True)
    ]


def centres(lips):
    return lips.boxes[:, :2] + lips.boxes[:, 2:] / 2


def opening_correlation(lips, other):
    frames = round(25 * min(lips.times_s[-1], other.times_s[-1]))
    return np.corrcoef([lip_motion(each, 0, frames).motion[:, 0] for each in (lips, other)])[0, 1]


def unread(lips):
    return np.flatnonzero(np.isnan(lips.features[:]).any(axis=1)).tolist()


SWAY = np.sin(np.arange(FRAMES)[:, None] / [9, 13]) * [15, 8]
JUMP = np.outer(np.arange(FRAMES) >= 60, [9, -5])


@pytest.fixture(scope="module")
def faces():
    """The demo's two drawn talkers, each in a panel."""
    pictures = [
        cv2.resize(grey, (2 * SIDE, round(2 * SIDE * grey.shape[0] / grey.shape[1])))
        for _, grey in islice(grey_frames(DEMO), FRAMES)
    ]
    return [p[:SIDE, :SIDE] for p in pictures], [p[:SIDE, SIDE:] for p in pictures]


@pytest.fixture(scope="module")
def plain(faces, tmp_path_factory):
    path = write(tmp_path_factory.mktemp("video") / "plain.mp4", *faces)
    return path, find_mouths(path)


@pytest.fixture(scope="module")
def restless(faces, tmp_path_factory):
    """The left talker sways, and the right one jumps at a cut."""
    path = tmp_path_factory.mktemp("video") / "restless.mp4"
    write(path, moved(faces[0], SWAY), moved(faces[1], JUMP))
    return path, find_mouths(path)


def test_each_talker_has_a_sure_square_box_on_every_frame(plain):
    _, talkers = plain
    assert [int(centres(lips)[0, 0] // SIDE) for lips in talkers] == [0, 1]
    for lips in talkers:
        np.testing.assert_allclose(lips.times_s, np.arange(FRAMES) / 25, atol=1e-6)
        assert lips.confidence.min() > DOUBTFUL_BELOW
        assert not lips.cuts.any()
        assert np.array_equal(lips.boxes[:, 2], lips.boxes[:, 3])
        assert (lips.crops.shape, lips.dct.shape) == ((FRAMES, 48, 48), (FRAMES, 20))
        assert not unread(lips)


def test_speech_moves_the_middle_of_the_crop(plain):
    for lips in plain[1]:
        motion = lips.crops[:].astype(float).var(axis=0)
        assert motion[14:38, 8:40].sum() > 0.75 * motion.sum()


@pytest.fixture(scope="module")
def mouth_alone(faces, plain, tmp_path_factory):
    """A picture of nothing but a mouth, and the lips in a box drawn on it."""
    x, y = centres(plain[1][0])[0].round().astype(int)
    pictures = [picture[y - 24 : y + 24, x - 32 : x + 32] for picture in faces[0]]
    path = write(tmp_path_factory.mktemp("video") / "mouth.mp4", pictures)
    return path, follow_mouths(path, [[Keyframe(0, Box(8, 1, 46, 46))]])[0]


def test_a_box_on_a_mouth_alone_still_gives_its_features(plain, mouth_alone):
    path, lips = mouth_alone
    assert find_mouths(path) == ()
    assert not unread(lips)
    assert opening_correlation(lips, plain[1][0]) > 0.8


def test_dct_terms_describe_the_box_at_100_pixels(mouth_alone):
    path, lips = mouth_alone
    x, y, side, _ = lips.boxes[0]
    steps = (np.arange(100) + 0.5) * side / 100 - 0.5
    grey = next(grey_frames(path))[1].astype(float)
    places = np.meshgrid(y + steps, x + steps, indexing="ij")
    region = scipy.ndimage.map_coordinates(grey, places, order=1)
    expected = scipy.fft.dctn(region, norm="ortho")[[0, 0, 1, 2], [0, 1, 0, 0]]
    np.testing.assert_allclose(lips.dct[0:1][0, :4], expected, atol=5)


def test_boxes_move_with_the_head_and_a_cut_marks_only_its_own_talker(plain, restless):
    for still, moving, shifts in zip(plain[1], restless[1], (SWAY, JUMP), strict=True):
        assert np.abs(centres(moving) - centres(still) - shifts).max() < 2
    assert [np.flatnonzero(lips.cuts).tolist() for lips in restless[1]] == [[], [60]]


def test_framing_does_not_depend_on_resolution_or_light(faces, plain, tmp_path):
    dim = [cv2.resize(picture, None, fx=3, fy=3) // 2 for picture in faces[0][:50]]
    (lips,) = find_mouths(write(tmp_path / "dim.mp4", dim))
    expected = plain[1][0].boxes[:50]
    assert np.abs(lips.boxes / 3 - expected).max() < 0.05 * expected[0, 2]


def test_crops_and_features_turn_with_a_leaning_head(faces, plain, tmp_path):
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 30, 1)
    leaning = [cv2.warpAffine(picture, turn, (SIDE, SIDE)) for picture in faces[0]]
    (lips,) = find_mouths(write(tmp_path / "leaning.mp4", leaning))
    upright = plain[1][0]
    assert np.corrcoef(lips.crops[:].ravel(), upright.crops[:].ravel())[0, 1] > 0.9
    assert opening_correlation(lips, upright) > 0.9


def test_a_small_face_in_a_wide_picture_is_found(faces, tmp_path):
    small = [np.pad(cv2.pyrDown(picture), ((500, 100), (900, 260))) for picture in faces[0][:40]]
    (lips,) = find_mouths(write(tmp_path / "wide.mp4", small))
    assert lips.seen.all()
    assert np.abs(centres(lips) - [960, 560]).max() < 30


def test_at_50_frames_a_second_every_frame_has_its_features(faces, plain, tmp_path):
    doubled = [picture for picture in faces[0][:50] for _ in range(2)]
    (lips,) = find_mouths(write(tmp_path / "fast.mp4", doubled, rate=50))
    opening = lips.features[:][:, 0]
    assert lips.seen.sum() == len(opening) == 100
    for showing in (opening[::2], opening[1::2]):
        assert np.corrcoef(showing, plain[1][0].features[:50][:, 0])[0, 1] > 0.98


def test_features_between_fits_of_the_mesh_follow_those_of_a_fit_in_every_frame(plain, monkeypatch):
    monkeypatch.setattr("avworkbench.engine.vision.face_tracker.DENSE_S", 0)
    sparse = find_mouths(plain[0])
    monkeypatch.setattr("avworkbench.engine.vision.cropping.DETAIL_GAIN", 0)
    for lips, lines, dense in zip(sparse, find_mouths(plain[0]), plain[1], strict=True):
        assert opening_correlation(lips, dense) > max(opening_correlation(lines, dense), 0.9)


def test_a_frozen_picture_has_no_features_but_a_still_listener_has(faces, tmp_path):
    frozen = faces[0][:30] + 30 * faces[0][30:31] + faces[0][60:]
    grain = np.random.default_rng(0).integers(0, 5, (FRAMES, SIDE, SIDE), np.uint8)
    stopped, still = find_mouths(write(tmp_path / "call.mp4", frozen, frozen + grain))
    assert set(range(34, 60)) <= set(unread(stopped)) <= set(range(31, 60))
    assert stopped.seen.all()
    assert not unread(still)


def test_a_covered_mouth_has_no_features(faces, plain, tmp_path):
    x, y = centres(plain[1][0])[50].round().astype(int)
    covered = [picture.copy() for picture in faces[0]]
    for picture in covered[40:60]:
        picture[y - 14 : y + 18, x - 26 : x + 26] = 110
    (lips,) = find_mouths(write(tmp_path / "hand.mp4", covered))
    assert unread(lips) == list(range(40, 60))


def test_a_poster_or_a_silent_bystander_is_no_talker(faces, tmp_path):
    bystander = moved(faces[1][:1] * FRAMES, SWAY)
    (lips,) = find_mouths(write(tmp_path / "bystander.mp4", faces[0], bystander))
    assert centres(lips)[:, 0].max() < SIDE


def test_talkers_keep_their_identity_when_a_calls_tiles_swap(faces, tmp_path):
    left, right = faces
    path = write(tmp_path / "swap.mp4", left[:50] + right[50:], right[:50] + left[50:])
    sides = [(centres(lips)[:, 0] // SIDE).tolist() for lips in find_mouths(path)]
    assert sides == [50 * [0] + 50 * [1], 50 * [1] + 50 * [0]]


@pytest.mark.slow
def test_loading_the_models_prints_nothing(plain):
    code = "import pathlib, sys, avworkbench.workflow.stages.tracking as t;"
    code += "print(len(t.find_mouths(pathlib.Path(sys.argv[1]))), file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, plain[0]], capture_output=True, text=True)
    assert done.stderr == "2\n"


def test_a_face_that_comes_late_leaves_and_returns_is_one_talker(faces, tmp_path):
    left, right = faces
    visitor = 20 * BLANK + left[20:50] + 20 * BLANK + left[70:]
    talkers = find_mouths(write(tmp_path / "visit.mp4", visitor, right))
    assert len(talkers) == 2
    assert np.flatnonzero(talkers[0].seen).tolist() == [*range(20, 50), *range(70, FRAMES)]
    assert np.flatnonzero(talkers[0].cuts).tolist() == [20, 50, 70]
    assert np.isfinite(talkers[0].boxes).all()
    assert np.array_equal(talkers[0].crops[:].any(axis=(1, 2)), talkers[0].seen)
    assert talkers[1].seen.all()


def test_people_shown_in_turn_in_one_place_are_told_apart(faces, tmp_path):
    left, right = faces
    talkers = find_mouths(write(tmp_path / "turns.mp4", left[:50] + right[50:] + left[50:]))
    assert sorted(lips.seen.sum() for lips in talkers) == [50, 100]


def test_a_briefly_covered_face_is_held_in_doubt(faces, tmp_path):
    covered = [picture.copy() for picture in faces[0]]
    for index in range(40, 62):
        covered[index][:, max(0, (index - 50) * 20) : (index - 39) * 20] = 90
    (lips,) = find_mouths(write(tmp_path / "covered.mp4", covered))
    assert lips.confidence[50] < DOUBTFUL_BELOW < lips.confidence[70:].min()


def test_photographs_and_empty_pictures_have_no_talker(faces, tmp_path):
    assert find_mouths(write(tmp_path / "photo.mp4", faces[0][:1] * 50, BLANK * 50)) == ()


@pytest.mark.slow
def test_a_short_look_ahead_as_for_large_pictures_gives_much_the_same(plain, monkeypatch):
    monkeypatch.setattr(window, "WINDOW_PIXELS", 1)
    for lips, expected in zip(find_mouths(plain[0]), plain[1], strict=True):
        assert lips.seen.all()
        assert np.abs(centres(lips) - centres(expected)).max() < 3


@pytest.mark.slow
def test_threads_at_once_give_the_same_samples(plain):
    with ThreadPoolExecutor(2) as pool:
        for talkers in pool.map(find_mouths, 2 * [plain[0]]):
            assert np.array_equal(talkers[1].crops[:], plain[1][1].crops[:])


def test_a_video_that_is_tracked_in_parts_gives_the_same_talkers(plain, monkeypatch):
    path, whole = plain
    monkeypatch.setattr(tracking, "PART_S", 0.9)
    for lips, expected in zip(find_mouths(path), whole, strict=True):
        assert np.array_equal(lips.times_s, expected.times_s)
        assert lips.seen.all() and not lips.cuts.any()
        assert np.abs(centres(lips) - centres(expected)).max() < 0.05 * expected.boxes[0, 2]
        assert opening_correlation(lips, expected) > 0.95


def test_progress_can_cancel(plain):
    def cancel(fraction, label):
        if fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        find_mouths(plain[0], Progress(cancel))


def off_centre(lips, frame):
    x, y = centres(lips)[frame].tolist()
    return Box(round(x - 30), round(y - 14), 66, 36)


def test_users_boxes_hold_exactly_and_keep_their_offset_through_moves_and_cuts(restless):
    path, talkers = restless
    boxes = [off_centre(lips, 0) for lips in talkers]
    followed = follow_mouths(path, [[Keyframe(0, box)] for box in boxes])
    for box, lips, found in zip(boxes, followed, talkers, strict=True):
        assert tuple(lips.boxes[0]) == astuple(box)
        # A found box is centred afresh after a cut, so the two are compared shot by shot.
        for offsets in np.split(centres(lips) - centres(found), [60]):
            assert np.ptp(offsets, axis=0).max() < 2
        assert np.ptp(centres(lips) - centres(found), axis=0).max() < 0.05 * found.boxes[0, 2]
        np.testing.assert_allclose(lips.boxes[:, 2:] / [66, 36], 1, atol=0.05)
        assert np.array_equal(lips.cuts, found.cuts)


def test_found_lips_stand_until_the_first_keyframe_and_absence_until_the_next(restless):
    path, (found, _) = restless
    first, second = off_centre(found, 30), off_centre(found, 80)
    keyframes = [Keyframe(3.2, second), Keyframe(1.23, first), Keyframe(2.0, None)]
    lips = correct_mouth(path, keyframes, found)
    assert np.array_equal(lips.times_s, found.times_s)
    for part in "boxes", "confidence", "crops", "dct", "features":
        assert np.array_equal(getattr(lips, part)[:30], getattr(found, part)[:30])
    assert [tuple(lips.boxes[frame]) for frame in (30, 80)] == [astuple(first), astuple(second)]
    assert np.flatnonzero(~lips.seen).tolist() == list(range(50, 80))
    assert np.flatnonzero(lips.cuts).tolist() == [30, 50, 80]


def test_a_repair_ends_where_the_track_returns_and_is_not_tracked_twice(restless, monkeypatch):
    path, (found, _) = restless
    lost = replace(found, confidence=found.confidence * (np.abs(found.times_s - 0.4) > 0.3))
    keyframes, known = [Keyframe(0.2, off_centre(found, 5))], Memo(4)
    lips = correct_mouth(path, keyframes, lost, known=known)
    assert lips.seen[5:].all()
    assert np.array_equal(lips.features[:][75:], found.features[:][75:])

    monkeypatch.setattr(corrections, "follow_box", None)
    shorter = correct_mouth(path, [*keyframes, Keyframe(0.6, None)], lost, known=known)
    assert np.array_equal(shorter.crops[:15], lips.crops[:15]) and not shorter.seen[15:].any()


def test_without_found_lips_a_late_first_box_also_covers_the_time_before(restless):
    path, (found, _) = restless
    lips = follow_mouths(path, [[Keyframe(3.0, off_centre(found, 75))]])[0]
    assert lips.seen.all()
    assert np.ptp(centres(lips) - centres(found), axis=0).max() < 2.5


def test_a_box_follows_its_face_to_the_other_side_of_a_cut(faces, plain, tmp_path):
    left, right = faces
    path = write(tmp_path / "swap.mp4", left[:50] + right[50:], right[:50] + left[50:])
    lips = follow_mouths(path, [[Keyframe(0, off_centre(plain[1][0], 0))]])[0]
    offsets = centres(lips) - centres(plain[1][0])
    assert np.abs(offsets[50:] - offsets[0] - [SIDE, 0]).max() < 3
    assert np.flatnonzero(lips.cuts).tolist() == [50]


def test_a_box_is_followed_where_no_face_can_be_detected(faces, plain, tmp_path):
    upside_down = [picture[::-1].copy() for picture in faces[0]]
    path = write(tmp_path / "upside-down.mp4", moved(upside_down, SWAY + JUMP))
    expected = centres(plain[1][0]) * [1, -1] + [0, SIDE] + SWAY + JUMP
    lips = follow_mouths(path, [[Keyframe(0, Box(*(expected[0] - 28), 56, 56))]])[0]
    assert np.abs(centres(lips) - expected).max() < 5


def test_a_box_placed_while_the_face_is_hidden_takes_hold_of_it_later(faces, plain, tmp_path):
    y = round(centres(plain[1][0])[0, 1])
    hidden = [picture.copy() for picture in faces[0]]
    for picture in hidden[:20]:
        picture[: y - 14] = 90
    box = Box(*plain[1][0].boxes[0].tolist())
    lips = follow_mouths(write(tmp_path / "hidden.mp4", hidden), [[Keyframe(0, box)]])[0]
    jaw = list(FEATURE_SCALES).index("jaw")
    expected = plain[1][0].features[40:][:, jaw]
    np.testing.assert_allclose(lips.features[40:][:, jaw], expected, atol=0.03)


def test_a_box_on_nothing_partly_outside_the_picture_stays_put(tmp_path):
    box = Box(-20, 220, 50, 40)
    lips = follow_mouths(write(tmp_path / "blank.mp4", BLANK * 30), [[Keyframe(0, box)]])[0]
    assert lips.seen.all()
    assert not lips.cuts.any()
    np.testing.assert_allclose(lips.boxes, np.tile(astuple(box), (30, 1)), atol=1e-3)


@pytest.mark.parametrize("shape", [(2, 2), (2, 400), (30, 4)])
def test_a_single_tiny_frame_is_no_trouble(tmp_path, shape):
    path = write(tmp_path / "tiny.mp4", [np.zeros(shape, np.uint8)])
    assert find_mouths(path) == ()
    boxed, absent = follow_mouths(path, [[Keyframe(5, Box(0, 0, 2, 2))], [Keyframe(0, None)]])
    assert (boxed.seen.tolist(), absent.seen.tolist()) == ([True], [False])
    assert absent.crops[:].shape == boxed.crops[:].shape == (1, 48, 48)


@pytest.mark.parametrize(
    "box", [Box(900, 0, 50, 50), Box(0, 0, 0, 50), Box(0, 0, 1e9, 50), Box(np.nan, 0, 50, 50)]
)
def test_impossible_boxes_are_refused(plain, box):
    with pytest.raises(WorkbenchError, match=r"plain\.mp4: the box"):
        follow_mouths(plain[0], [[Keyframe(0, box)]])[0]


def test_real_talkers_are_cut_where_their_clips_join(corpus):
    talkers = find_mouths(corpus / "scenes/duet.mp4")
    assert [np.flatnonzero(lips.cuts).tolist() for lips in talkers] == 2 * [[75, 150, 225]]


@pytest.mark.parametrize(("name", "count"), [("comedy", 2), ("interview", 2), ("panel", 4)])
def test_broadcast_talkers_are_kept_throughout(corpus, name, count):
    talkers = find_mouths(corpus / "wild" / f"{name}.mp4")
    assert len(talkers) == count
    assert min(np.mean(lips.confidence > DOUBTFUL_BELOW) for lips in talkers) > 0.85


@pytest.mark.parametrize(("name", "count"), [("three-friends", 3), ("wide-shot", 2)])
def test_small_faces_in_profile_are_found_and_subtitles_are_not(corpus, name, count):
    talkers = find_mouths(corpus / "wild" / f"{name}.mp4")
    assert len(talkers) == count
    assert min(lips.seen.mean() for lips in talkers[:2]) > 0.95
