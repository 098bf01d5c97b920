#include "journal/bundle/pieces.h"

#include "journal/prune.h"

typedef struct {
    sv_ranges pruned;
    sv_extent held; /* not visited yet, since the next may join it */
    sv_piece_visit visit;
    void *context;
} walker;

static void walker_free(walker *walk)
{
    sv_ranges_free(&walk->pruned);
}

static uint64_t end_of(const sv_extent *piece)
{
    return piece->offset + piece->length;
}

static int find_pruned(walker *walk, int records, uint64_t last, uint64_t *bad_seq, sv_error *err)
{
    SV_AUTO(sv_reader) reader = {.fd = records, .position = SV_POSITION_START};
    while (reader.position.seq < last) {
        sv_record record;
        *bad_seq = reader.position.seq + 1;
        if (sv_reader_expect(&reader, &record, err) < 0)
            return -1;
        if (!sv_range_fits_file(record.data.offset, record.data.length) ||
            (record.op == SV_OP_PRUNE && !sv_ranges_parse(record.text, &walk->pruned)))
            return sv_records_damaged(sv_reader_before(&reader), "it names an impossible range",
                                      err);
    }
    *bad_seq = 0;
    sv_ranges_tidy(&walk->pruned);
    return 0;
}

static int add_piece(walker *walk, sv_extent piece, sv_error *err)
{
    sv_extent before = walk->held;
    if (before.object == piece.object && end_of(&before) == piece.offset) {
        walk->held.length += piece.length;
        return 0;
    }
    walk->held = piece;
    return before.length ? walk->visit(walk->context, &before, err) : 0;
}

static int add_data(walker *walk, const sv_data *data, sv_error *err)
{
    uint64_t at = data->offset;
    uint64_t end = at + data->length;
    int result = 0;
    for (size_t i = sv_ranges_seek(&walk->pruned, data->object, at); result == 0 && at < end; i++) {
        bool has_gap = i < walk->pruned.count && walk->pruned.items[i].object == data->object;
        uint64_t stop = has_gap ? SV_MIN(walk->pruned.items[i].offset, end) : end;
        if (at < stop)
            result = add_piece(walk, (sv_extent){0, stop - at, data->object, at}, err);
        at = has_gap ? end_of(&walk->pruned.items[i]) : end;
    }
    return result;
}

int sv_pieces_walk(int records, uint64_t last, sv_piece_visit visit, void *context,
                   uint64_t *bad_seq, sv_error *err)
{
    SV_AUTO(walker) walk = {.visit = visit, .context = context};
    SV_AUTO(sv_reader) reader = {.fd = records, .position = SV_POSITION_START};
    int result = find_pruned(&walk, records, last, bad_seq, err);
    while (result == 0 && reader.position.seq < last) {
        sv_record record;
        result = sv_reader_expect(&reader, &record, err);
        if (result == 0)
            result = add_data(&walk, &record.data, err);
    }
    if (result == 0 && walk.held.length)
        result = visit(context, &walk.held, err);
    return SV_MIN(result, 0);
}
