/* The rules for shapes and commands, which both fronts share. */
#include "common/random.h"
#include "preload/opencl/api/validate.h"
#include "tests/unit.h"

#define SIZE 256

static const cl_image_format format = {CL_RGBA, CL_FLOAT};

TEST(a_view_may_narrow_access_but_not_widen_it)
{
    struct shape parent, view;
    const cl_buffer_region region = {16, 16};
    assert_int_equal(shape_init_buffer(&parent, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, SIZE),
                     CL_INVALID_VALUE);
    assert_int_equal(shape_init_buffer(&parent, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, SIZE), 0);
    assert_int_equal(shape_init_sub_buffer(&view, &parent, CL_MEM_READ_WRITE, &region),
                     CL_INVALID_VALUE);
    assert_int_equal(shape_init_sub_buffer(&view, &parent, CL_MEM_HOST_WRITE_ONLY, &region),
                     CL_INVALID_VALUE);
    assert_int_equal(shape_init_sub_buffer(&view, &parent, 0, &(cl_buffer_region){SIZE_MAX, 2}),
                     CL_INVALID_VALUE);
    assert_int_equal(shape_init_sub_buffer(&view, &parent, CL_MEM_HOST_NO_ACCESS, &region), 0);
    assert_int_equal(view.flags, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
}

TEST(an_image_is_measured_without_overflow)
{
    struct shape image, buffer;
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 4, .image_height = SIZE_MAX / 32};
    assert_int_equal(shape_init_image(&image, NULL, 0, &format, &description),
                     CL_INVALID_IMAGE_SIZE);
    assert_int_equal(
        shape_init_image(&image, NULL, 0, &(cl_image_format){CL_RGB, CL_FLOAT}, &description),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    shape_init_buffer(&buffer, 0, SIZE);
    description = (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 2, .image_row_pitch = 128};
    assert_int_equal(shape_init_image(&image, &buffer, 0, &format, &description), 0);
    assert_int_equal(image.row_pitch, 128);
    description.image_height = 3;
    assert_int_equal(shape_init_image(&image, &buffer, 0, &format, &description),
                     CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST(a_transfer_that_wraps_around_is_refused)
{
    struct shape buffer;
    shape_init_buffer(&buffer, 0, SIZE);
    const size_t half = SIZE_MAX / 2 + 1;
    const struct transfer transfers[] = {
        {.from.origin = {SIZE_MAX}, .region = {2, 1, 1}},
        {.from.origin = {0, half}, .region = {2, 1, 1}},
        {.from.row_pitch = half, .region = {1, 3, 1}},
        {.to.row_pitch = half, .region = {1, 3, 1}},
        {.region = {half, 2, 1}},
        {.region = {2, 1, half}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(transfers); i++) {
        struct command read = {CL_COMMAND_READ_BUFFER_RECT, .transfer = transfers[i]};
        read.transfer.host = &buffer;
        assert_int_equal(validate_transfer(&read, &buffer, NULL, 1), CL_INVALID_VALUE);
    }
}

/* Adds `mark` to each byte of the end, and returns false if one lies outside. */
static bool paint(uint8_t bytes[SIZE], const struct place *end, const size_t region[3],
                  uint8_t mark)
{
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            for (size_t x = 0; x < region[0]; x++) {
                size_t at = (end->origin[2] + z) * end->slice_pitch +
                            (end->origin[1] + y) * end->row_pitch + end->origin[0] + x;
                if (at >= SIZE)
                    return false;
                bytes[at] |= mark;
            }
    return true;
}

TEST(copies_within_a_buffer_are_judged_as_a_plain_model_judges_them)
{
    struct shape buffer;
    shape_init_buffer(&buffer, 0, SIZE);
    uint64_t seed = 1;
    size_t verdicts[3] = {0};
    for (int round = 0; round < 5000; round++) {
        struct command copy = {.type = CL_COMMAND_COPY_BUFFER_RECT};
        struct transfer *transfer = &copy.transfer;
        transfer->from = transfer->to = (struct place){.row_pitch = 8, .slice_pitch = 40};
        for (size_t i = 0; i < 3; i++) {
            transfer->region[i] = 1 + (size_t)random_below(&seed, 4);
            transfer->from.origin[i] = (size_t)random_below(&seed, i < 2 ? 8 : 4);
            transfer->to.origin[i] = (size_t)random_below(&seed, i < 2 ? 8 : 4);
        }
        uint8_t bytes[SIZE] = {0};
        bool inside = paint(bytes, &transfer->from, transfer->region, 1) &&
                      paint(bytes, &transfer->to, transfer->region, 2);
        size_t verdict = !inside ? 0 : memchr(bytes, 3, SIZE) ? 1 : 2;
        const cl_int codes[] = {CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP, CL_SUCCESS};
        assert_int_equal(validate_transfer(&copy, &buffer, &buffer, 1), codes[verdict]);
        verdicts[verdict]++;
    }
    assert_true(verdicts[0] > 100 && verdicts[1] > 100 && verdicts[2] > 100);
}

static cl_int judge(size_t global, size_t local, size_t offset, struct launch_limits limits)
{
    struct command launch = {CL_COMMAND_NDRANGE_KERNEL, .absent = local ? 0 : ABSENT_LOCAL,
                             .launch = {NULL, 1, {offset}, {global, 1, 1}, {local, 1, 1}}};
    return validate_launch(&launch, &limits);
}

TEST(launches_are_held_to_the_kernels_limits)
{
    struct launch_limits limits = {{64, 64, 64}, 32, .address_bits = 32};
    assert_int_equal(judge(96, 32, 0, limits), CL_SUCCESS);
    assert_int_equal(judge(96, 48, 0, limits), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(judge(96, 96, 0, limits), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(
        judge(96, 96, 0, (struct launch_limits){{64, 64, 64}, 128, .address_bits = 32}),
        CL_INVALID_WORK_ITEM_SIZE);
    assert_int_equal(judge(97, 32, 0, limits), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(judge(96, 0, UINT32_MAX, limits), CL_INVALID_GLOBAL_OFFSET);
    limits.non_uniform_groups = true;
    assert_int_equal(judge(97, 32, 0, limits), CL_SUCCESS);
    memcpy(limits.required_size, (size_t[]){16, 1, 1}, sizeof limits.required_size);
    assert_int_equal(judge(96, 32, 0, limits), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(judge(96, 16, 0, limits), CL_SUCCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_may_narrow_access_but_not_widen_it),
        cmocka_unit_test(an_image_is_measured_without_overflow),
        cmocka_unit_test(a_transfer_that_wraps_around_is_refused),
        cmocka_unit_test(copies_within_a_buffer_are_judged_as_a_plain_model_judges_them),
        cmocka_unit_test(launches_are_held_to_the_kernels_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
