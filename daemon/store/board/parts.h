/* What the files behind board.h share. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/store/board/board.h"

typedef struct {
    Store *store;
    const Config *config;
    Archive archive;
    const char *name; /* the line's, or that of a monitor without one */
    const LineConfig *line;
    IndexList properties; /* its lab monitors; there is at least one */
    Time time;
    char product[PRODUCT_SIZE];
} Board;

/* The time of the board in the middle of the last such stack up to the board's time. */
Status board_find_stack(const Board *board, const char *stack, Time *time, Error *error);

/* The order or stack that the board was in; null if that is not on record. */
Status board_label(const Board *board, LabelConfig label, json_t **text, Error *error);

/* Adds "inputs" and "usual_boards". */
Status board_add_inputs(const Board *board, json_t *json, Error *error);

/* Adds "properties". */
Status board_add_properties(const Board *board, json_t *json, Error *error);
