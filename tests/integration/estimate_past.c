/* estimate-past CONFIG: stores what a service would have said of the imported history. */
#include "daemon/cli/demo/past.h"

int main(int count, char **words) {
    Error error = {"usage: estimate-past CONFIG"};
    if (count == 2 && estimate_the_past(words[1], 0, &error) == OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
