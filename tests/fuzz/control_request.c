/* A client's bytes, on their whole way from the socket to a lab entry and its reply. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/service/control.h"
#include "daemon/service/request_form.h"
#include "daemon/store/lab_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const Time now = 1800000000 * SECOND;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        abort();
    AUTO_CLOSE int service_end = ends[0];
    send(ends[1], bytes, size, 0);
    close(ends[1]);

    AUTO(json_t) request = NULL;
    LabResult result = {0};
    Error error;
    if (control_receive(service_end, MAX_REQUEST_BYTES, boot_clock_now() + MINUTE, &request, &error) != OK ||
        request_normalize(request, "fuzzer", now, &error) != OK ||
        request_read_lab(request, now, &result, &error) != OK)
        return 0;
    AUTO(json_t) entry = lab_entry_to_json(&result, "bond");
    if (!entry || result.sampled > now || !json_is_number(json_object_get(entry, "value")) ||
        !strstr(result.author, "fuzzer"))
        abort();
    return 0;
}
