"""The manual, the completion and `cmake --install`. tests/system covers the package under systemd."""
import hashlib
import os
import re
import subprocess

import pytest

from programs import BIN, ROOT, millwatch

COMMANDS = re.findall(r"^  ([a-z-]+) ", millwatch("--help"), re.M)


def test_the_manual_has_every_command_and_no_option_that_is_gone():
    sections = dict(re.findall(r"^## ([a-z-]+)\n(.*?)(?=^#)", (ROOT / "docs/man/millwatch.1.scd").read_text(),
                               re.M | re.S))
    assert sorted(sections) == sorted(COMMANDS)
    for command, section in sections.items():
        known = re.findall(r"^  (--[a-z-]+)", millwatch(command, "--help"), re.M)
        assert set(re.findall(r"^\*(--[a-z-]+)\*", section, re.M)) <= set(known), command


def test_every_command_is_in_one_group_and_the_manual_has_the_same_groups():
    groups = [(title.upper(), re.findall(r"^  (\S+)", lines, re.M))
              for title, lines in re.findall(r"^(\S.*):\n((?:  .*\n)+)", millwatch("--help"), re.M)]
    grouped = [command for _, commands in groups for command in commands]
    assert sorted(grouped) == sorted(path.stem for path in (ROOT / "daemon/cli/commands").glob("*.c"))
    sections = re.findall(r"^# (.*)\n\n(## (?s:.*?))(?=^# )", (ROOT / "docs/man/millwatch.1.scd").read_text(), re.M)
    assert [(title, re.findall(r"^## (.*)", text, re.M)) for title, text in sections] == groups


def test_the_package_has_the_programs_version():
    assert (ROOT / "debian/changelog").read_text().startswith(f"millwatch ({millwatch('--version').split()[1]})")


def completions(*words):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _millwatch "$1" "${@: -1}" "${@: -2:1}";'
              'echo "${COMPREPLY[@]}"')
    command = ["bash", "-c", script, ROOT / "daemon/cli/completion.bash", BIN / "millwatch", *words]
    return subprocess.check_output(command, text=True).split()


@pytest.mark.parametrize("words, expected", [
    ([""], COMMANDS),
    (["-c", "site.yaml", "back"], ["backup"]),
    (["backup", "--re"], ["--restore"]),
    (["lab", "co"], ["correct", "confirm"]),
    (["models", "l"], ["list"]),
    (["lab", "add", ""], []),
    (["-c", ""], []),
    (["no/such", ""], []),
])
def test_completion(words, expected):
    assert completions(*words) == expected


def install(prefix, destination):
    subprocess.run(["cmake", "--install", BIN.parent, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "DESTDIR": destination})


@pytest.mark.parametrize("prefix, config", [("/usr/local", "/etc/millwatch/millwatch.yaml"),
                                            ("/opt/mw", "/opt/mw/etc/millwatch/millwatch.yaml")])
def test_installing_follows_the_prefix_and_keeps_a_config(tmp_path, prefix, config):
    root, installed_config = tmp_path / prefix[1:], tmp_path / config[1:]
    install(prefix, tmp_path)
    unit = (root / "lib/systemd/system/millwatch.service").read_text()
    assert f"ExecStart={prefix}/bin/millwatchd -c {config}\n" in unit
    for page in ("man1/millwatch.1", "man5/millwatch.yaml.5", "man8/millwatchd.8"):
        assert ".TH" in (root / "share/man" / page).read_text()
    subprocess.run([root / "bin/millwatch", "-c", installed_config, "check"], check=True)
    installed_config.write_text("# ours\n")
    install(prefix, tmp_path)
    assert installed_config.read_text() == "# ours\n"


def test_the_installed_config_is_as_first_released():
    """If even a comment differs, dpkg stops the upgrade of every site to ask whether to replace its config."""
    digest = hashlib.sha256((ROOT / "config/examples/millwatch.yaml").read_bytes()).hexdigest()
    assert digest == "5153bfec09cc3c0470f98ed056e2a4074896f540c18fc6037c5fbd297a8882ed"
