/* What each record does to the tree. The server and every reader share this, so a replay cannot
 * differ from the view.
 */
#pragma once

#include "journal/tree.h"

/* A record with its references resolved. It is valid until the tree changes. */
typedef struct {
    const sv_record *record;
    sv_node *node;
    sv_node *parent;
    sv_entry *entry;
    sv_node *to_parent;
    sv_entry *to_entry;
} sv_step;

/* Checks that the record, which may come from anywhere, fits the tree. Returns a negative errno if
 * not, and changes nothing. */
int sv_step_prepare(const sv_tree *tree, const sv_record *record, sv_step *step);
void sv_step_commit(sv_tree *tree, const sv_step *step);
