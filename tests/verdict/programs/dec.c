/* A library of obedient_provider.c. It is built twice: sound, and with BROKEN as 1. */
__attribute__((visibility("default"))) int dec_is_broken(void);

int dec_is_broken(void) {
    return BROKEN;
}
