// Forms and dialogs. What is typed is kept apart from the page, so it outlasts other pages, a new login and a reload.
import {el, redraw} from './dom.js';
import {button, problem} from './widgets.js';

/** @type {Record<string, Typed>} by form */
const drafts = JSON.parse(sessionStorage.getItem('drafts') ?? '{}');

/** @type {Map<string, {busy: boolean, error: Error | null}>} by form or button */
const attempts = new Map();

/** @type {(id: string, draft: Typed | undefined) => void} */
export function setDraft(id, draft) {
    if (draft)
        drafts[id] = draft;
    else
        delete drafts[id];
    sessionStorage.setItem('drafts', JSON.stringify(drafts, (name, value) => name === 'password' ? undefined : value));
    redraw();
}

/** @type {(id: string, field: Field) => string} */
export function typedIn(id, {name, value, choices}) {
    const text = drafts[id]?.[name] ?? value ?? '';
    return choices && !choices.includes(text) ? choices[0] : text;
}

/**
 * Runs `work` unless it is running already, and keeps its error for the page.
 * @type {(id: string, work: () => Promise<unknown>) => Promise<void>}
 */
async function attempt(id, work) {
    if (attempts.get(id)?.busy)
        return;
    attempts.set(id, {busy: true, error: null});
    redraw();
    await work().then(() => attempts.delete(id), error => attempts.set(id, {busy: false, error}));
    redraw();
}

/** @type {(id: string, label: string, work: () => Promise<unknown>) => Child} */
export function actionButton(id, label, work) {
    const {busy, error} = attempts.get(id) ?? {};
    return [button(label, () => attempt(id, work), {'aria-disabled': busy && 'true'}), error && problem(error)];
}

/** @type {(id: string, field: Field) => Part} */
function labelled(id, field) {
    const props = {
        name: field.name,
        required: !field.optional,
        value: typedIn(id, field),
        oninput: (/** @type {any} */ event) => setDraft(id, {...drafts[id], [field.name]: event.target.value}),
    };
    const input = field.choices ?
        el('select', props, field.choices.map(choice => el('option', {key: choice, value: choice}, choice || field.blank))) :
        el('input', {
            ...props, type: field.type ?? 'text', placeholder: field.blank,
            ...!field.prose && {autocapitalize: 'none', autocorrect: 'off', spellcheck: 'false'},
        });
    return el(field.wide ? 'label.wide' : 'label', {key: field.name}, el('span', field.label), input, field.hint && el('small', field.hint));
}

/**
 * Once `submit` has succeeded the fields are emptied, but for those that were typed in meanwhile.
 * @type {(id: string, fields: Field[], action: string, submit: (values: Typed) => Promise<unknown>, ...others: Child[]) => Part}
 */
export function form(id, fields, action, submit, ...others) {
    const {busy, error} = attempts.get(id) ?? {};
    const send = async () => {
        const sent = Object.fromEntries(fields.map(field => [field.name, typedIn(id, field)]));
        await submit(sent);
        setDraft(id, drafts[id] && Object.fromEntries(Object.entries(drafts[id]).filter(([name, text]) => text !== sent[name])));
    };
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        attempt(id, send);
    };
    const onclick = (/** @type {MouseEvent} */ event) => void (event.detail > 1 && event.preventDefault());
    return el('form', {key: id, onsubmit, autocomplete: 'off'}, fields.map(field => labelled(id, field)),
              el('div.actions', el('button', {type: 'submit', onclick, 'aria-disabled': busy && 'true'}, action), others,
                 busy && el('span.soft', 'Sending…')),
              error && problem(error));
}

/** @type {Map<string, () => Part>} by title, the topmost last */
const dialogs = new Map();

export const openDialogs = () => [...dialogs.values()].map(describe => describe());

/**
 * A form in a dialog. The title says what is acted on, and tells one dialog's draft from another's.
 * @type {(question: Question) => Promise<boolean>} whether it was done
 */
export const ask = ({title, text, fields, action, submit}) => new Promise(resolve => {
    const close = (/** @type {boolean} */ done) => {
        dialogs.delete(title);
        attempts.delete(title);
        setDraft(title, undefined);
        resolve(done);
    };
    const drawn = (/** @type {HTMLDialogElement} */ dialog) => dialog.open || dialog.showModal();
    dialogs.set(title, () => el(
        'dialog', {key: title, drawn, onclose: () => close(false)}, el('h2', title), text && el('p', text),
        form(title, fields, action, values => submit(values).then(() => close(true)), button('Cancel', () => close(false)))));
    redraw();
});
