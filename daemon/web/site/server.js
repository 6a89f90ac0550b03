// Talking to `millwatch web`.
import {ask} from './dom.js';

const STATUS_PATIENCE_MS = 5000, PATIENCE_MS = 70000;

export class LoginNeeded extends Error {}

/** @type {Session} */
export const session = {user: null, login_to_read: false, has_users: true, timezone: null};

/** @type {(path: string, options: RequestInit, patience: number) => Promise<any>} */
async function call(path, options, patience) {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), patience);
    try {
        const reply = await fetch('api/' + path, {...options, signal: timeout.signal}).catch(() => {
            throw new Error('the dashboard\'s server does not answer');
        });
        const body = await reply.json();
        if (!reply.ok)
            throw new (reply.status === 401 ? LoginNeeded : Error)(body.error);
        return body;
    } finally {
        clearTimeout(timer);
    }
}

/** @type {(path: string, query?: Record<string, string | number>) => Promise<any>} */
export function get(path, query = {}) {
    const texts = Object.entries(query).map(([key, value]) => [key, String(value)]);
    return call(`${path}?${new URLSearchParams(texts)}`, {}, path === 'status' ? STATUS_PATIENCE_MS : PATIENCE_MS);
}

/** @type {(path: string, body: object) => Promise<any>} */
const post = (path, body) =>
    call(path, {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body)}, PATIENCE_MS);

/** @type {(news: Partial<Session>) => void} */
function takeSession(news) {
    Object.assign(session, news);
    dispatchEvent(new Event('changed'));
}

export const loadSession = async () => takeSession(await get('session'));
export const logOut = async () => takeSession(await post('logout', {}));

/** @returns {Promise<boolean>} */
export function logIn() {
    const hint = session.has_users ? undefined : 'There are no users yet. Add one with: millwatch web user NAME';
    const fields = [{name: 'name', label: 'Name', hint}, {name: 'password', label: 'Password', type: 'password'}];
    return ask('Log in', fields, 'Log in', async values => takeSession(await post('login', values)));
}

/**
 * Sends a request that changes something, asking for a login first if there is none.
 * @param {object} request
 * @returns {Promise<any>}
 */
export async function change(request) {
    const result = await post('change', request).catch(async error => {
        if (!(error instanceof LoginNeeded))
            throw error;
        takeSession({user: null});
        if (!await logIn())
            throw new Error('Nothing was changed: that takes a login.');
        return post('change', request);
    });
    dispatchEvent(new Event('changed'));
    return result;
}
