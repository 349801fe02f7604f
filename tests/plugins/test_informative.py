"""The published line-drawing generator's layout. Its real weights are tried where possible."""

import shutil

import pytest
import torch
from torch.nn import functional

from helpers import episodes, scenes, skip_if_unavailable
from isqa_bench import DATASETS, SENDERS, Source, Unavailable
from isqa_bench.kit import line_drawing
from isqa_bench_plugins.isqa.senders.prageo import informative
from isqa_bench_plugins.isqa.senders.prageo.sender import PraGeoSender


def by_the_table(tensors, image):
    """Its layers as plain functions. 1 is paper."""

    def conv(key, x, reflect=0, **options):
        x = functional.pad(x, [reflect] * 4, mode="reflect")
        layer = functional.conv_transpose2d if key.startswith("model3") else functional.conv2d
        return layer(x, tensors[f"{key}.weight"], tensors[f"{key}.bias"], **options)

    norm = functional.instance_norm
    x = norm(conv("model0.1", image, 3)).relu()
    for key in ("model1.0", "model1.3"):
        x = norm(conv(key, x, stride=2, padding=1)).relu()
    for block in (f"model2.{n}.conv_block" for n in range(3)):
        x = x + norm(conv(f"{block}.5", norm(conv(f"{block}.1", x, 1)).relu(), 1))
    for key in ("model3.0", "model3.3"):
        x = norm(conv(key, x, stride=2, padding=1, output_padding=1)).relu()
    return conv("model4.1", x, 3).sigmoid()


@pytest.fixture(scope="module")
def generator(generator_file):
    return SENDERS.build({"type": "informative", "weights": str(generator_file)})


def test_it_has_the_published_size_and_layers(generator, generator_file):
    assert sum(weight.numel() for weight in generator.parameters()) == 4_290_945
    image = torch.rand(2, 3, 32, 40)
    paper = by_the_table(torch.load(generator_file), image)
    torch.testing.assert_close(generator.prepare(image, torch.ones(2)), 1 - paper)
    assert generator.prepare(image[..., :27, :33], torch.ones(2)).shape == (2, 1, 27, 33)


def test_an_untrained_full_size_sender_draws_what_the_generator_draws(generator):
    sender = PraGeoSender(0.5, 64, 3, [64, 128, 256, 512], None, published=True)
    sender.start_from(generator)
    image, level = torch.rand(2, 3, 30, 44), torch.full([2], 0.1)
    torch.testing.assert_close(sender.prepare(image, level), generator.prepare(image, level))


def test_it_plays_as_a_sender_from_a_folder(toy, generator_file):
    [row] = toy(
        f"--sender informative --limit 2 --set sender.weights={generator_file.parent}"
    ).results
    assert {episode.spent for episode in episodes(row)} == {327}


def test_it_serves_as_a_suites_reference_under_another_digest(vqa, generator, generator_file):
    def suite(**params):
        return DATASETS.build({"type": "vqa-v2", **params}, source=Source(data=vqa.path))

    custom = suite(reference="informative", reference_params={"weights": str(generator_file)})
    image = torch.rand(1, 3, 16, 16)
    assert torch.equal(custom.reference(image), generator.encode_image(image))
    assert torch.equal(suite().reference(image), line_drawing(image))
    assert custom.digest != suite().digest


@pytest.mark.parametrize("content", [b"<html>502</html>", None])
def test_a_file_that_is_not_its_weights_is_refused(toy, generator_file, tmp_path, content):
    file = tmp_path / "bad.pth"
    if content:
        file.write_bytes(content)
    else:
        torch.save(dict(list(torch.load(generator_file).items())[:-1]), file)
    outcome = toy(f"--sender informative --set sender.weights={file}")
    assert outcome.code == 2 and "bad.pth: not the line-drawing generator's" in outcome.error


def test_a_download_must_have_the_published_hash(toy, hub, generator_file, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    shutil.copy(generator_file, tmp_path / "models")
    command = "--sender informative --limit 1 --set sender.weights=lab/models"
    assert toy(command).code == 0
    monkeypatch.setattr(informative, "INFORMATIVE", "lab/models")
    assert "is not the published checkpoint" in toy(f"{command} --out other").error


@pytest.mark.slow
def test_where_it_cannot_be_had_it_fails_by_name_and_is_skipped_by_all(toy, hub):
    assert "--set informative.weights=PATH" in toy("--sender informative").error
    outcome = toy("--sender all --limit 1")
    assert "prageo" in {row["sender"] for row in outcome.results}
    assert "Skipped: sender informative: cannot download" in outcome.out
    assert toy("--sender all,informative --limit 1").code == 1


def test_the_published_weights_draw_lines_where_the_filter_does():
    with skip_if_unavailable():
        generator = SENDERS.build({"type": "informative"})
    images = scenes(4)[1]
    ink, lines = generator.encode_image(images), line_drawing(images)
    assert ink[lines > 0.5].mean() > ink[lines == 0].mean()


def test_as_a_reference_it_names_the_setting_that_gives_a_local_copy(cli, vqa, hub):
    suite = DATASETS.build(
        {"type": "vqa-v2", "reference": "informative"}, source=Source(data=vqa.path)
    )
    with pytest.raises(Unavailable, match=r"--set \"suite\.reference_params="):
        suite.reference(torch.rand(1, 3, 32, 32))
    outcome = cli(f"train paper-sender --data {vqa.path} --set a=1")
    assert "--set reference.weights=PATH" in outcome.error
