/* Starting Rime loads its plug-ins, and the Lua one runs rime.lua. */
#include <rime_api.h>

int main(void)
{
    RIME_STRUCT(RimeTraits, traits);
    traits.shared_data_dir = traits.user_data_dir = ".";
    RimeApi *rime = rime_get_api();
    rime->setup(&traits);
    rime->initialize(&traits);
    rime->finalize();
    return 0;
}
