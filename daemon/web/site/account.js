// Logging in, and the changes that take a login.
import {ask, form} from './forms.js';
import {LoginNeeded, NoReply, post, read} from './server.js';

/** @returns {Reading<Session>} */
export const readSession = () => read('session');

/** @returns {Field[]} */
const loginFields = () => [
    {name: 'name', label: 'Name', hint: readSession().data?.has_users ? '' : 'There are no users yet. Add one with: millwatch web user NAME'},
    {name: 'password', label: 'Password', type: 'password'},
];

/** @type {(values: Typed) => Promise<unknown>} */
const submit = values => post('login', values);

export const loginForm = () => form('login', loginFields(), 'Log in', submit);
export const logOut = () => post('logout', {});

/** @type {Promise<boolean> | null} */
let loggingIn = null;

export const logIn = () => loggingIn ??=
    ask({title: 'Log in', fields: loginFields(), action: 'Log in', submit}).finally(() => loggingIn = null);

/** @type {(request: object) => Promise<any>} */
const send = request => post('change', request).catch(error => {
    throw error instanceof NoReply ? new Error(`${error.message}, so this may not have been saved. It is safe to send it again`) : error;
});

/**
 * Asks for a login first if there is none.
 * @type {(request: object) => Promise<any>}
 */
export const change = request => send(request).catch(async error => {
    if (!(error instanceof LoginNeeded))
        throw error;
    if (!await logIn())
        throw new Error('nothing was changed: that takes a login');
    return send(request);
});
