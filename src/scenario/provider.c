#include "scenario/provider.h"

#include "base/error.h"
#include "host/machine.h"

#include <dlfcn.h>

const bg_provider *provider_load(const char *path, GError **error) {
    /* dlopen() reports a library of another architecture as missing. */
    const char *architecture = host_architecture_of(path);
    if (architecture && !g_str_equal(architecture, host_architecture()))
        return FAIL_NULL(error, "%s: the provider is built for %s, but this machine is %s", path,
                         architecture, host_architecture());
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL_NULL(error, "the provider cannot be loaded: %s", dlerror());
    const bg_provider *provider = dlsym(library, "boxgate_provider");
    if (!provider)
        return FAIL_NULL(
            error,
            "%s: not a provider, as it does not define boxgate_provider; see <boxgate/provider.h>",
            path);
    if (provider->version != BG_PROVIDER_VERSION)
        return FAIL_NULL(error,
                         "%s: the provider has interface version %u, not %d; rebuild it with this "
                         "boxgate's headers",
                         path, provider->version, BG_PROVIDER_VERSION);
    if (!provider->name || !provider->create || !provider->decode)
        return FAIL_NULL(error, "%s: boxgate_provider lacks its name, create or decode", path);
    return provider;
}

GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error) {
    const bg_provider *provider = provider_load(path, error);
    bg_error refusal = {"it gave no reason, or more boxes than top-K"};
    void *state = NULL;
    if (!provider)
        return NULL;
    if (provider->create(bg_plan_describe(frames->plan)->config, &state, &refusal) != BG_OK)
        return FAIL_NULL(error, "%s: the provider refused this work: %.1000s", path,
                         refusal.message);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)detections_free);
    g_autoptr(bg_detections) found = detections_new(frames->config.top_k);
    while (all->len < frames->frames->len) {
        found->count = UINT32_MAX;
        if (provider->decode(state, &((fixture_frame *)frames->frames->pdata[all->len])->frame,
                             found, &refusal) != BG_OK ||
            found->count > frames->config.top_k)
            break;
        g_ptr_array_add(all, detections_copy(found));
    }
    if (provider->destroy)
        provider->destroy(state);
    return all->len == frames->frames->len
               ? g_steal_pointer(&all)
               : FAIL_NULL(error, "%s: the provider failed: %.1000s", path, refusal.message);
}
