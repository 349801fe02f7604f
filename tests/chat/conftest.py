import pytest


@pytest.fixture
def ask(cli, endpoint):
    """Runs a command whose agents `chat` use the mock server."""

    def run(options, *words):
        settings = " ".join(f"{key}={value}" for key, value in endpoint.settings.items())
        return cli(f"run --json --metric invalid --set {settings} {options}", *words)

    return run


@pytest.fixture
def receiver(ask):
    """Runs the receiver `chat` on a few questions in one round."""
    defaults = {"--sender": "edges", "--feedback": "none", "--budget": 0.03, "--limit": 8}

    def run(more="", *words):
        usual = (f"{option} {to}" for option, to in defaults.items() if option not in more)
        return ask(f"--receiver chat {' '.join(usual)} {more}", *words)

    return run
