#include "kernels/reading/lists.h"

#include "kernels/fail.h"

#include <stdio.h>

static void add(bg_head_lists *lists, bg_head head, ptrdiff_t array) {
    if (lists->counts[head] <= BG_MAX_LEVELS)
        lists->arrays[head][lists->counts[head]++] = (uint32_t)array;
}

const bg_array *bg_find_numbered(bg_outputs outputs, const char *kind, uint32_t number) {
    char name[24];
    snprintf(name, sizeof name, "%s%u", kind, number);
    return bg_outputs_find(outputs, name);
}

/* An array without a name goes by its label. */
static const bg_array *find_called(bg_outputs outputs, const char *name, size_t length) {
    for (uint32_t i = outputs.count; i-- > 0;) {
        const bg_array *array = &outputs.arrays[i];
        const bg_label label = bg_outputs_label(outputs, array);
        const char *own = *bg_array_name(array) ? array->name : label.text;
        if (strlen(own) == length && memcmp(own, name, length) == 0)
            return array;
    }
    return NULL;
}

static bg_status list_named(bg_outputs outputs, const char *names, bg_head head,
                            bg_head_lists *lists, bg_error *error) {
    for (const char *name = names; name && *name; name += *name == ',') {
        name += strspn(name, " ");
        const size_t spaced = strcspn(name, ",");
        size_t length = spaced;
        while (length > 0 && name[length - 1] == ' ')
            length--;

        const bg_array *named = find_called(outputs, name, length);
        if (!named) {
            char problem[112];
            snprintf(problem, sizeof problem, "there is no array '%.*s'", (int)BG_MIN(length, 80),
                     name);
            return bg_refuse_arrays(outputs, BG_ERROR_SHAPE, problem,
                                    "Check " BG_OPTION("loc") " and " BG_OPTION("conf") ".", error);
        }
        add(lists, head, named - outputs.arrays);
        name += spaced;
    }
    return BG_OK;
}

/* loc0, conf0, loc1 and so on, with obj0 and so on where there are any. */
static bg_status list_numbered(bg_outputs outputs, bg_head_lists *lists, bg_error *error) {
    if (!bg_find_numbered(outputs, "loc", 0) && !bg_find_numbered(outputs, "conf", 0))
        return BG_OK;

    const bg_head last = bg_find_numbered(outputs, "obj", 0) ? BG_OBJ : BG_CONF;
    for (uint32_t l = 0; l <= BG_MAX_LEVELS; l++) {
        if (!bg_find_numbered(outputs, "loc", l) && !bg_find_numbered(outputs, "conf", l))
            continue;
        for (bg_head head = 0; head <= last; head++) {
            const bg_array *found = bg_find_numbered(outputs, bg_head_name(head), l);
            if (!found)
                return BG_FAIL(error, BG_ERROR_SHAPE,
                               "array '%s%u' is missing; save every head of every level",
                               bg_head_name(head), l);
            add(lists, head, found - outputs.arrays);
        }
    }
    return BG_OK;
}

bg_status bg_lists_find(const bg_config *config, bg_head_lists *lists, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(config);
    if (config->loc_names && !config->conf_names)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "give " BG_OPTION("conf") " with " BG_OPTION("loc"));
    if (!config->conf_names)
        return list_numbered(outputs, lists, error);

    const bg_status status = list_named(outputs, config->loc_names, BG_LOC, lists, error);
    return status == BG_OK ? list_named(outputs, config->conf_names, BG_CONF, lists, error)
                           : status;
}

static void sort_larger_first(uint32_t *list, uint32_t count, const bg_array *arrays) {
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t moved = list[i];
        uint32_t at = i;
        for (; at > 0 && bg_array_count(&arrays[list[at - 1]]) < bg_array_count(&arrays[moved]);
             at--)
            list[at] = list[at - 1];
        list[at] = moved;
    }
}

bg_head_lists bg_lists_of_offers(const bg_match_query *query) {
    const bg_array *arrays = query->config->arrays;
    bg_head_lists lists = {0};
    for (bg_head head = BG_LOC; head <= BG_CONF; head++) {
        for (const bg_offer *offer = query->offers; offer < query->offers + query->offer_count;
             offer++)
            if (offer->heads == 1u << head && arrays[offer->array].axes >= 2)
                add(&lists, head, offer->array);
        sort_larger_first(lists.arrays[head], lists.counts[head], arrays);
    }
    return lists;
}

bool bg_lists_read(const bg_head_lists *lists, bg_outputs outputs, bg_form form, bg_match *match) {
    *match = (bg_match){.levels = lists->counts[BG_CONF]};
    if (match->levels == 0 || match->levels > BG_MAX_LEVELS ||
        lists->counts[BG_LOC] != match->levels ||
        (form >= BG_FORM_BLOCKS && !bg_form_is_joined(form)))
        return false;

    for (uint32_t l = 0; l < match->levels; l++) {
        bg_head_view *level = match->views[l];
        match->places[l] = l;
        for (bg_head head = 0; head < BG_HEADS; head++)
            if (l < lists->counts[head] && !(bg_view_as(outputs, lists->arrays[head][l], form,
                                                        (bg_form_hints){0}, &level[head]) &&
                                             bg_views_share_grid(&level[head], &level[BG_LOC])))
                return false;

        if (level[BG_LOC].array == level[BG_CONF].array || level[BG_LOC].channels % 4 != 0 ||
            level[BG_LOC].extent[BG_AXIS_FRAME] != match->views[0][BG_LOC].extent[BG_AXIS_FRAME])
            return false;
    }
    return true;
}

/* The anchors of an SSD with these heads; 0 if they are no SSD's. */
static size_t anchors_of(const bg_match *match) {
    size_t anchors = 0;
    for (uint32_t l = 0; l < match->levels; l++) {
        const bg_head_view *loc = &match->views[l][BG_LOC];
        if (match->views[l][BG_CONF].channels % (loc->channels / 4) != 0)
            return 0;
        anchors += bg_view_cells(loc) * (loc->channels / 4);
    }
    return anchors;
}

/* Custom priors have no shapes to look for, only a total. */
void bg_lists_match(const bg_head_lists *lists, const bg_match_query *query, bg_matches *found) {
    bg_match match;
    for (bg_form form = 0; form < BG_FORMS; form++)
        if (bg_lists_read(lists, bg_outputs_of(query->config), form, &match) &&
            anchors_of(&match) == query->priors)
            bg_matches_add(found, &match);
}
