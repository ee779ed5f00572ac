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
