// Chooses the page, and keeps it supplied with the service's status.
import {alertsPage} from './alerts.js';
import {button, el, fill} from './dom.js';
import {timeText} from './format.js';
import {healthPage} from './health.js';
import {labPage} from './lab.js';
import {monitorPage} from './monitor.js';
import {overviewPage} from './overview.js';
import {riskPage} from './risk.js';
import {get, loadSession, logIn, LoginNeeded, logOut, session} from './server.js';

const POLL_MS = 2000;

/** @type {(id: string) => HTMLElement} */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Map<string, (status: Status) => Page>} */
const pages = new Map([['#alerts', alertsPage], ['#lab', labPage], ['#risk', riskPage], ['#health', healthPage]]);

/** @type {Page | null} */
let page = null;
/** @type {Status | null} */
let status = null;
let asked = 0, answered = 0;

/** @type {(known: Status) => Page} */
function openPage(known) {
    const [name, monitor] = location.hash.split('/');
    const opened = name === '#monitor' ? monitorPage(decodeURIComponent(monitor), known) : (pages.get(name) ?? overviewPage)(known);
    document.querySelectorAll('nav a').forEach(
        link => link.toggleAttribute('aria-current', link.getAttribute('href') === (name || '#overview')));
    part('page').replaceChildren(...opened.parts);
    return opened;
}

function closePage() {
    page?.close?.();
    page = null;
}

/** @param {unknown} trouble null while the service answers */
function show(trouble) {
    const locked = trouble instanceof LoginNeeded;
    if (locked) {
        closePage();
        [status, session.user] = [null, null];
        fill(part('page'), el('section', el('p', 'This dashboard takes a login.'), button('Log in', logIn)));
    }
    fill(part('account'), session.user ? `Log out ${session.user}` : 'Log in');
    document.body.classList.toggle('stale', trouble !== null);
    part('stale').hidden = trouble === null || locked;
    if (trouble instanceof Error)
        fill(part('stale'), `No live data${status ? ` since ${timeText(status.time)}` : ''}: ${trouble.message}`);
    const waiting = status?.alerts.filter(alert => !alert.acknowledged && !alert.shelved).length;
    fill(part('alert-count'), waiting ? String(waiting) : '');
    fill(part('clock'), status && timeText(status.time));
    if (status)
        (page ??= openPage(status)).update(status, trouble !== null);
}

async function refresh() {
    const turn = ++asked;
    const outcome = await get('status', location.hash === '#health' ? {tags: 1} : {}).catch(error => error);
    if (turn < answered)
        return;
    answered = turn;
    if (!(outcome instanceof Error))
        status = outcome;
    show(outcome instanceof Error ? outcome : null);
}

part('account').onclick = () => session.user ? logOut() : logIn();
addEventListener('changed', refresh);
addEventListener('hashchange', () => {
    closePage();
    refresh();
});
setInterval(refresh, POLL_MS);
loadSession();
