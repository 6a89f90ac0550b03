/* The board that was made: its holds, the history of one, and a period's report. */
#include "daemon/store/board/board.h"
#include "daemon/store/holds.h"
#include "daemon/store/report/report.h"
#include "daemon/web/views.h"

Status view_holds(const ViewQuery *query, json_t *answer, Error *error) {
    const HoldQuery wanted = {.from = query->from, .to = query->to, .open = !query->to};
    json_t *holds = NULL;
    TRY(store_holds_json(query->store, wanted, &holds, error));
    json_object_set_new(answer, "holds", holds);
    return OK;
}

Status view_board(const ViewQuery *query, json_t *answer, Error *error) {
    const BoardQuery wanted = {json_get_text(query->arguments, "line"), query->at,
                               json_get_text(query->arguments, "stack")};
    json_t *board = NULL;
    TRY(store_board(query->store, query->config, wanted, &board, error));
    json_object_update_new(answer, board);
    return OK;
}

Status view_report(const ViewQuery *query, json_t *answer, Error *error) {
    const ReportQuery wanted = {.from = query->from, .to = MIN(query->to, query->now)};
    json_t *report = NULL;
    if (wanted.from >= wanted.to)
        return refuse(error, "that period is still to come");
    TRY(store_report(query->store, query->config, wanted, &report, error));
    json_object_update_new(answer, report);
    return OK;
}
