#!/usr/bin/python3
"""A month of each of the dashboard's pages in Chromium, on a made-up mill with six properties and twelve belts: from a
fresh load until everything is read and drawn. Processor time is that of the browser and the dashboard's server."""
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from dashboards import Dashboard, running  # noqa: E402
from made_up_mill import DAY, Mill  # noqa: E402
from measuring import cpu_seconds  # noqa: E402
from programs import BIN, free_port  # noqa: E402
from tablet import tablet  # noqa: E402

# Counts the open requests, and notes the first frame after the last answer.
WATCH = """const plain = window.fetch;
let open = 0;
window.drawn = new Promise(resolve => window.fetch = async (...request) => {
    open++;
    const reply = await plain(...request), text = await reply.text();
    open--;
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(() => {
        if (!open && document.querySelector('nav') && !document.querySelector('[aria-busy=true]'))
            resolve([performance.now(), document.querySelector('.problem')?.innerText]);
    })));
    return new Response(text, reply);
});"""


def family(pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return [pid, *(member for child in children for member in family(int(child)))]


def time_page(screen, web, server, page):
    screen.open(web, "health")
    screen.driver.execute_async_script("drawn.then(arguments[0])")
    processes = [server.pid, *family(screen.driver.service.process.pid)[1:]]
    before = [cpu_seconds(pid) for pid in processes]
    screen.driver.get(f"http://127.0.0.1:{web.port}/?{time.time()}#{page}")
    elapsed, _ = screen.driver.execute_async_script("drawn.then(arguments[0])")
    spent = [1000 * (cpu_seconds(pid) - start) for pid, start in zip(processes, before)]
    assert "Reading…" not in screen.text() and "No live data" not in screen.text(), screen.text()
    return sum(spent[1:]), spent[0], elapsed


def time_pages(config, folder, monitors, now):
    month, dragged = f"last={31 * DAY * 1000}", f"from={(now - 31 * DAY) * 1000}&to={now * 1000}"
    pages = ["overview", "alerts", *(f"{page}?{month}" for page in ("holds", "lab", "quality")), f"report?{dragged}",
             f"board?at={(now - 20 * DAY) * 1000}", "machines", "health",
             *(f"monitor/{name}?{month}" for name in monitors), f"monitor/{monitors[0]}?{dragged}"]
    web = Dashboard(free_port())
    with running(BIN / "millwatch", "-c", config, "web", "--listen", f"127.0.0.1:{web.port}") as server, \
            tablet(folder) as screen:
        server.stdout.readline()
        screen.tool("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        print(f"{'Median of three, ms':40}  browser   server  elapsed")
        for page in pages:
            runs = zip(*(time_page(screen, web, server, page) for _ in range(3)))
            name = page.split("?")[0] + ", with why" * (page == pages[-1])
            print(f"{name:40}" + "".join(f"{statistics.median(figures):9.0f}" for figures in runs), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Mill(Path(scratch), properties=6, belts=12, days=33) as mill:
        time_pages(mill.service.config, scratch, ["press1.bond", "cv01.power"], mill.now)
