#include "preload/browser/chromium/page.h"

#include "common/embed.h"
#include "common/json.h"
#include "common/macros.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

EMBED(features_script, "preload/browser/chromium/features.js");

/* Only a tab knows whether it is in front, and all that it shares with its page is the URL. */
static bool is_in_front(const json_t *target, const json_t *targets)
{
    size_t i;
    const json_t *tab;
    json_array_foreach (targets, i, tab) {
        if (json_is_true(json_object_get(json_object_get(tab, "embedderData"), "tabActive")) &&
            strcmp(json_text_at(tab, "url"), json_text_at(target, "url")) == 0)
            return strcmp(json_text_at(target, "type"), "page") == 0;
    }
    return false;
}

static int attach(struct page *page, const char *target)
{
    if (strcmp(page->target, target) == 0)
        return 0;
    page_detach(page);
    json_auto_t *result = devtools_call(page->devtools, NULL, "Target.attachToTarget",
                                        json_pack("{ss sb}", "targetId", target, "flatten", true));
    if (!result)
        return -EIO;
    snprintf(page->target, sizeof page->target, "%s", target);
    snprintf(page->session, sizeof page->session, "%s", json_text_at(result, "sessionId"));
    return 0;
}

static bool has_focus(struct page *page)
{
    json_auto_t *answer = page_call(page, "() => document.hasFocus()", NULL);
    return json_is_true(answer);
}

int page_attach_to_front(struct page *page)
{
    json_auto_t *result =
        devtools_call(page->devtools, NULL, "Target.getTargets",
                      json_pack("{s[{ss}{ss}]}", "filter", "type", "tab", "type", "page"));
    if (!result)
        return -EIO;
    const json_t *targets = json_object_get(result, "targetInfos");
    json_auto_t *candidates = json_array();
    size_t i;
    json_t *target;
    json_array_foreach (targets, i, target) {
        bool present = strcmp(json_text_at(target, "targetId"), page->target) == 0;
        if (is_in_front(target, targets))
            json_array_insert(candidates, present ? 0 : json_array_size(candidates), target);
    }
    if (json_array_size(candidates) == 0)
        return -ENOENT;
    for (i = 0; json_array_size(candidates) > 1 && i < json_array_size(candidates); i++) {
        if (attach(page, json_text_at(json_array_get(candidates, i), "targetId")) == 0 &&
            has_focus(page))
            return 0;
    }
    return attach(page, json_text_at(json_array_get(candidates, 0), "targetId"));
}

void page_detach(struct page *page)
{
    if (*page->session)
        devtools_send(page->devtools, NULL, "Target.detachFromTarget",
                      json_pack("{ss}", "sessionId", page->session));
    *page = (struct page){.devtools = page->devtools};
}

json_t *page_call(struct page *page, const char *function, json_t *argument)
{
    json_auto_t *arguments = json_pack("[{so*}]", "value", argument);
    /* A main frame has its target's id. Asking again for a world gives the same one. */
    json_auto_t *world =
        devtools_call(page->devtools, page->session, "Page.createIsolatedWorld",
                      json_pack("{ss ss}", "frameId", page->target, "worldName", "eoffload"));
    json_t *context = json_object_get(world, "executionContextId");
    if (!context)
        return NULL;
    json_auto_t *reply = devtools_call(
        page->devtools, page->session, "Runtime.callFunctionOn",
        json_pack("{ss sO sO sb sb}", "functionDeclaration", function, "executionContextId",
                  context, "arguments", arguments, "returnByValue", true, "awaitPromise", true));
    if (json_object_get(reply, "exceptionDetails"))
        return NULL;
    return json_incref(json_object_get(json_object_get(reply, "result"), "value"));
}

/* A script may not read a style sheet from another origin, but DevTools may. */
static json_t *read_resources(struct page *page)
{
    json_t *sheets = json_array();
    double bytes = 0;
    devtools_send(page->devtools, page->session, "Page.enable", NULL);
    json_auto_t *tree = devtools_call(page->devtools, page->session, "Page.getResourceTree", NULL);
    const json_t *resources = json_object_get(json_object_get(tree, "frameTree"), "resources");
    size_t i;
    const json_t *resource;
    json_array_foreach (resources, i, resource) {
        bytes += json_number_at(resource, "contentSize");
        if (strcmp(json_text_at(resource, "type"), "Stylesheet") != 0)
            continue;
        json_auto_t *sheet = devtools_call(
            page->devtools, page->session, "Page.getResourceContent",
            json_pack("{ss ss}", "frameId", page->target, "url", json_text_at(resource, "url")));
        if (json_is_false(json_object_get(sheet, "base64Encoded")))
            json_array_append(sheets, json_object_get(sheet, "content"));
    }
    devtools_send(page->devtools, page->session, "Page.disable", NULL);
    return json_pack("{so sf}", "sheets", sheets, "bytes", bytes);
}

json_t *page_features(struct page *page)
{
    json_auto_t *features = page_call(page, features_script, read_resources(page));
    return json_is_object(features) ? TAKE(features) : NULL;
}
