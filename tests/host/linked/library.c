/* Only what it is linked to matters. */
const int linked_library = 1;
