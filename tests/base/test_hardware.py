import pytest

from zhuyi.base import hardware
from zhuyi.base.hardware import thread_count

V1 = "4:memory:/other\n3:cpuset:/\n2:cpu,cpuacct:/docker/ab12\n0::/\n"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Makes this a machine of 64 cores, with these control groups."""

    def host(membership, files):
        for name, content in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}")

    monkeypatch.setattr(hardware, "GROUPS", tmp_path)
    monkeypatch.setattr(hardware, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(hardware, "_cpus", lambda: set(range(64)))
    monkeypatch.setattr(hardware, "_core", str)
    hardware._warn_once.cache_clear()
    return host


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "125000 50000\n"}, 3),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 64),
        ("0::/\n", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/pod/a:b\n", {"pod/cpu.max": "400000 100000", "pod/a:b/cpu.max": "max 100000"}, 4),
        ("0::/pod/app\n", {"pod/cpu.max": "400000 100000", "pod/app/cpu.max": "1000 1000"}, 1),
        ("0::/mine\n", {"other/cpu.max": "100000 100000"}, 64),
        (V1, version_1("cpu", 200000), 2),  # as seen from inside Docker
        (V1, version_1("cpu", -1) | version_1("cpu/docker/ab12", 600000), 6),
        (V1, version_1("cpu", -1), 64),
        ("", {}, 64),
    ],
)
def test_threads_follow_the_cpu_quota(host, membership, files, threads):
    host(membership, files)
    assert thread_count(None) == threads


def test_a_system_without_control_groups_has_no_quota(host):
    assert thread_count(None) == 64


def test_more_threads_than_can_run_are_given_with_one_warning(host, caplog):
    host("0::/\n", {"cpu.max": "200000 100000\n"})
    assert thread_count(2) == 2 and not caplog.text
    assert thread_count(1024) == thread_count(1024) == 1024
    assert caplog.text.count("1,024 threads were asked for, but this process can run only 2") == 1
