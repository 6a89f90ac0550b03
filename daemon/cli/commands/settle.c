#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/store/damage.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/notes.h"

static void print_question(const json_t *question) {
    const char *subject = json_get_text(question, "subject");
    const double factor = json_get_number(question, "factor"), offset = json_get_number(question, "offset");
    AUTO_FREE char *change = text_copy(json_get_text(question, "change"));
    if (json_get_flag(question, "limits")) {
        printf("%s %s.\n  Write its limits in the new units, and reload; or if they are right:\n  millwatch settle %s "
               "keep\n",
               subject, text_make_plain(change), subject);
        return;
    }
    if (json_get_flag(question, "codes")) {
        printf("%s %s. The config says so since %s.\n", subject, text_make_plain(change),
               reply_time_local(question, "since").text);
        printf("  Did the PLC's codes change?        millwatch settle %s convert    (--from TIME, if not then)\n",
               subject);
        printf("  Did the config have them wrong?    millwatch settle %s keep\n", subject);
        return;
    }
    printf("%s %s, since %s. Are the earlier numbers\n", subject, text_make_plain(change),
           reply_time_local(question, "since").text);
    printf("  right as they are?    millwatch settle %s keep\n", subject);
    printf("  to be converted?      millwatch settle %s convert", subject);
    if (isnan(factor))
        puts(" --factor NUMBER");
    else if (offset == 0)
        printf("    (times %s)\n", number_rounded(factor, 6).text);
    else
        printf("    (times %s, plus %s)\n", number_rounded(factor, 6).text, number_rounded(offset, 6).text);
    printf("  of something else?    millwatch settle %s discard\n", subject);
    if (json_get_flag(question, "imports"))
        puts("  With convert or discard, say whether its imported history has the same fault: --imported too|keep");
}

static Status list(const Invocation *invocation, const Config *config, Error *error) {
    AUTO(Store) store = NULL;
    AUTO(json_t) questions = NULL;
    AUTO_FREE char *loss = NULL;
    AUTO_FREE char *doubt = NULL;
    TRY(open_current_store(config, &store, error));
    TRY(store_questions(store, &questions, error));
    TRY(store_open_note(store, NOTE_LOSS, &loss, error));
    TRY(store_open_note(store, NOTE_DOUBT, &doubt, error));
    if (invocation->json) {
        AUTO(json_t) open = json_pack("{sO so so}", "questions", questions, "doubt", json_from_text(doubt), "loss",
                                      json_from_text(loss));
        json_print(open, stdout);
        return OK;
    }
    for (size_t i = 0; i < json_array_size(questions); i++)
        print_question(json_array_get(questions, i));
    if (loss)
        printf("Not accepted yet: %s. Once you have dealt with it:\n  millwatch settle --loss\n", loss);
    if (doubt)
        printf("Not accepted yet: %s:\n  millwatch settle --clock\n", doubt);
    if (!loss && !doubt && !json_array_size(questions))
        puts("The store has no open question.");
    return OK;
}

static Status finish(const Invocation *invocation, const Config *config, const TextList *done, Error *error) {
    AUTO(json_t) sentences = json_array();
    bool runs;
    for (size_t i = 0; i < done->count; i++) {
        json_array_append_new(sentences, json_from_text(done->items[i]));
        if (!invocation->json)
            printf("%s.\n", text_make_plain(done->items[i]));
    }
    if (invocation->json)
        json_print(sentences, stdout);
    return invocation->json ? refresh_service(config, &runs, error) : refresh_and_report(config, error);
}

static Status read_settlement(const Invocation *invocation, const char *word, Settlement *settlement, Error *error) {
    static const char *const answers[] = {"keep", "convert", "discard"};
    const size_t answer = text_find(word, answers, COUNT_OF(answers));
    const bool given = option_given(invocation, "factor") || option_given(invocation, "offset");
    if (answer == NONE)
        return refuse(error, "give a tag or a monitor, or --all, and then keep, convert or discard");
    if (given && answer != ANSWER_CONVERT)
        return refuse(error, "--factor and --offset go with convert");
    const char *imported = option_text(invocation, "imported");
    if (imported && !text_equal(imported, "too") && !text_equal(imported, "keep"))
        return refuse(error, "--imported takes too or keep");
    *settlement = (Settlement){(Answer)answer,
                               given ? LINEAR_SAME : LINEAR_UNKNOWN,
                               command_author(),
                               wall_clock_now(),
                               !imported                     ? IMPORTS_UNSAID
                               : text_equal(imported, "too") ? IMPORTS_TOO
                                                             : IMPORTS_KEPT,
                               0};
    TRY(option_time(invocation, "from", &settlement->from, error));
    TRY(option_number(invocation, "factor", (Range){-1e12, 1e12}, &settlement->conversion.gain, error));
    TRY(option_number(invocation, "offset", (Range){-1e15, 1e15}, &settlement->conversion.shift, error));
    return settlement->conversion.gain == 0 ? refuse(error, "--factor cannot be 0") : OK;
}

static Status answer(const Invocation *invocation, const Config *config, Error *error) {
    const bool all = option_given(invocation, "all");
    __attribute__((cleanup(text_list_free))) TextList done = {0};
    AUTO(Store) store = NULL;
    Settlement settlement = {0};
    TRY(read_settlement(invocation, invocation->operands.count == (all ? 1 : 2) ? operand_at(invocation, !all) : NULL,
                        &settlement, error));
    TRY(open_existing_store(config, &store, error));
    TRY(store_settle(store, all ? NULL : operand_at(invocation, 0), &settlement, &done, error));
    return finish(invocation, config, &done, error);
}

static Status write_off(Store *store, size_t *blocks, Error *error) {
    TRY(store_accept_notes(store, NOTE_LOSS, wall_clock_now(), error));
    return store_drop_damaged(store, NO_TIME, NEVER, blocks, error);
}

static Status accept_loss(const Invocation *invocation, const Config *config, Error *error) {
    __attribute__((cleanup(text_list_free))) TextList done = {0};
    AUTO(Store) store = NULL;
    size_t blocks = 0;
    TRY(open_existing_store(config, &store, error));
    TRY(store_begin(store, error));
    TRY(store_end(store, write_off(store, &blocks, error), error));
    PUSH(done, text_format("What the store has lost is accepted, and %zu damaged blocks are deleted", blocks));
    return finish(invocation, config, &done, error);
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    const bool clock = option_given(invocation, "clock"), loss = option_given(invocation, "loss");
    const bool answers = invocation->operands.count || option_given(invocation, "all");
    if (clock + loss + answers > 1 || (option_given(invocation, "from") && !clock && !answers))
        return refuse(error, "settle one thing at a time: see 'millwatch settle --help'");
    if (clock)
        return tell_service(invocation, request_from_options(invocation, "settle_clock", OPTION_NAMES("from")), error);
    TRY(invocation_essentials(invocation, &config, error));
    return (loss ? accept_loss : answers ? answer : list)(invocation, config, error);
}

const Command command_settle = {
    .name = "settle",
    .summary = "Say what stored numbers mean after a change of units, scale or clock",
    .usage = "\nSUBJECT keep|convert|discard\n--all keep|convert|discard\n--clock [--from TIME]\n--loss",
    .description =
        "Without arguments, this lists the open questions. 'keep' says that a tag's or a monitor's earlier\n"
        "numbers are right as they are, 'convert' turns them into the new scale or units, and 'discard' leaves\n"
        "them set aside. If products have new codes, 'convert' says that the PLC's codes changed, and 'keep'\n"
        "that the config had them wrong. Nothing is deleted.",
    .options =
        (const Option[]){
            {"all", NULL, "give every open question this answer"},
            {"factor", "NUMBER", "convert: multiply by this, not by what the definitions imply"},
            {"offset", "NUMBER", "convert: and then add this"},
            {"imported", "too|keep", "whether imported history is converted or discarded too"},
            {"clock", NULL, "the PC's clock is right, though it is behind the record; or accept times in doubt"},
            {"from", "TIME", "when product codes changed; with --clock, the recorded time from which it was fast"},
            {"loss", NULL, "accept what the store has lost, and delete its damaged blocks"},
            {0}},
    .max_operands = 2,
    .run = run,
};
