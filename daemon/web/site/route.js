// The address holds the page and all its choices, so Back, a reload and a bookmark keep them.
import {queryText} from './server.js';

/** @returns {Route} */
export function route() {
    const [path, query] = location.hash.slice(1).split('?'), [page, subject = ''] = path.split('/');
    return {
        page: page || 'overview',
        subject: new URLSearchParams('name=' + subject).get('name') ?? '',
        query: Object.fromEntries(new URLSearchParams(query)),
    };
}

/** @type {(page: string, subject?: string, query?: Query) => string} */
export function address(page, subject = '', query = {}) {
    const choices = queryText(query);
    return `#${page}${subject && '/' + encodeURIComponent(subject)}${choices && '?' + choices}`;
}

/**
 * Stays on the page. A choice that is undefined is taken away.
 * @param {Query} choices
 */
export function choose(choices) {
    const {page, subject, query} = route();
    location.hash = address(page, subject, {...query, ...choices});
}
