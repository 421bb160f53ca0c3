// An OMPT tool that knows nothing of Ferry. It prints each callback, and the device's trace.
// With OLDER in the environment, it uses the callbacks of OpenMP 5.0.

#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>

static ompt_get_record_ompt_t get_record;
static ompt_advance_buffer_cursor_t advance;
static ompt_device_t *traced;

static const char *const regions[] = {"", "target", "enter", "exit", "update"};
static const char *const operations[] = {"",       "alloc",     "to",          "from",
                                         "delete", "associate", "disassociate"};
static const char *const endpoints[] = {"", "begin", "end"};

static void print_record(const ompt_record_ompt_t *record) {
  const ompt_record_target_data_op_t *copy = &record->record.target_data_op;
  const ompt_record_target_kernel_t *kernel = &record->record.target_kernel;
  if (record->type == ompt_callback_target_data_op)
    printf("record: %s %zu, in order %d\n", operations[copy->optype], copy->bytes,
           record->time > 0 && copy->end_time >= record->time);
  if (record->type == ompt_callback_target_submit)
    printf("record: kernel of %u teams, takes time %d\n", kernel->requested_num_teams,
           kernel->end_time > record->time);
}

// Small, so that it fills.
static void lend(int device, ompt_buffer_t **buffer, size_t *bytes) {
  *buffer = malloc(*bytes = 3 * sizeof(ompt_record_ompt_t));
}

static void take_back(int device, ompt_buffer_t *buffer, size_t bytes, ompt_buffer_cursor_t cursor,
                      int is_owned) {
  for (int has_more = bytes > 0; has_more;) {
    print_record(get_record(buffer, cursor));
    has_more = advance(traced, buffer, bytes, cursor, &cursor);
  }
  if (is_owned)
    free(buffer);
}

static void on_initialize(int number, const char *type, ompt_device_t *device,
                          ompt_function_lookup_t find, const char *documentation) {
  printf("callback: initialize %d\n", number);
  traced = device;
  get_record = (ompt_get_record_ompt_t)find("ompt_get_record_ompt");
  advance = (ompt_advance_buffer_cursor_t)find("ompt_advance_buffer_cursor");
  ((ompt_set_trace_ompt_t)find("ompt_set_trace_ompt"))(device, 1, 0);
  ((ompt_start_trace_t)find("ompt_start_trace"))(device, lend, take_back);
}

static void on_finalize(int device) { printf("callback: finalize %d\n", device); }

static void on_load(int device, const char *file, int64_t offset, void *in_file, size_t bytes,
                    void *on_host, void *on_device, uint64_t module) {
  printf("callback: load %d, has bytes %d\n", device, bytes > 0 && on_host);
}

static void on_region(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                      const void *caller) {
  static uint64_t count;
  if (endpoint == ompt_scope_begin)
    region->value = ++count;
  printf("callback: %s %s%s #%d, has caller %d\n", endpoints[endpoint], regions[kind % 8],
         kind > 8 ? " nowait" : "", (int)region->value, caller != NULL);
}

static void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *region,
                    ompt_id_t *id, ompt_target_data_op_t kind, void *from, int from_device,
                    void *to, int to_device, size_t bytes, const void *caller) {
  printf("callback: %s %s %zu #%d", endpoints[endpoint], operations[kind], bytes,
         region ? (int)region->value : 0);
  if (kind == ompt_target_data_transfer_from_device && endpoint == ompt_scope_end)
    printf(", brought %d", *(int *)to);
  puts("");
}

static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_id_t *id,
                      unsigned teams) {
  printf("callback: %s submit %u #%d\n", endpoints[endpoint], teams, (int)region->value);
}

static void on_map(ompt_id_t region, unsigned count, void **on_host, void **on_device,
                   size_t *bytes, unsigned *flags, const void *caller) {
  printf("callback: map %u of %zu, flags %u, is placed %d\n", count, bytes[0], flags[0],
         on_device[0] != NULL);
}

static void on_older_region(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                            ompt_data_t *task, ompt_id_t id, const void *caller) {
  printf("older: %s %s\n", endpoints[endpoint], regions[kind % 8]);
}

static void on_older_data(ompt_id_t region, ompt_id_t id, ompt_target_data_op_t kind, void *from,
                          int from_device, void *to, int to_device, size_t bytes,
                          const void *caller) {
  printf("older: %s %zu\n", operations[kind], bytes);
}

static void on_older_submit(ompt_id_t region, ompt_id_t id, unsigned teams) {
  printf("older: submit %u\n", teams);
}

static int start(ompt_function_lookup_t find, int host, ompt_data_t *data) {
  printf("callback: the host follows the devices %d\n", host > 0);
  ompt_set_callback_t set = (ompt_set_callback_t)find("ompt_set_callback");
  set(ompt_callback_device_initialize, (ompt_callback_t)on_initialize);
  set(ompt_callback_device_finalize, (ompt_callback_t)on_finalize);
  set(ompt_callback_device_load, (ompt_callback_t)on_load);
  set(ompt_callback_target_map, (ompt_callback_t)on_map);
  if (getenv("OLDER")) {
    set(ompt_callback_target, (ompt_callback_t)on_older_region);
    set(ompt_callback_target_data_op, (ompt_callback_t)on_older_data);
    set(ompt_callback_target_submit, (ompt_callback_t)on_older_submit);
  } else {
    set(ompt_callback_target_emi, (ompt_callback_t)on_region);
    set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data);
    set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
  }
  return 1;
}

static void stop(ompt_data_t *data) { puts("callback: the tool ends"); }

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t result = {start, stop, {0}};
  return &result;
}
