/* Transfers, maps, images and lifetimes. */
#include "tests/icd/rig.h"

static const cl_image_format bytes_format = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t corner[3];

TEST(a_big_write_goes_out_while_a_big_read_comes_back)
{
    const size_t size = 24 * MIB;
    AUTO_FREE uint8_t *first = rig_noise(size, 1), *second = rig_noise(size, 2);
    AUTO_FREE uint8_t *found = malloc(size);
    cl_mem buffer = rig_buffer(CL_MEM_COPY_HOST_PTR, size, first);
    assert_ok(clEnqueueReadBuffer(rig.queue, buffer, CL_FALSE, 0, size, found, 0, NULL, NULL));
    assert_ok(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, size, second, 0, NULL, NULL));
    assert_true(memcmp(found, first, size) == 0);
    rig_assert_holds(buffer, second, size);
    clReleaseMemObject(buffer);
}

TEST(a_write_takes_what_an_earlier_read_put_there)
{
    uint8_t between[1000] = {0};
    AUTO_FREE uint8_t *noise = rig_noise(sizeof between, 3);
    cl_mem from = rig_buffer(CL_MEM_COPY_HOST_PTR, sizeof between, noise);
    cl_mem to = rig_buffer(0, sizeof between, NULL);
    assert_ok(clEnqueueReadBuffer(rig.queue, from, CL_FALSE, 0, 1000, between, 0, NULL, NULL));
    assert_ok(clEnqueueWriteBuffer(rig.queue, to, CL_FALSE, 0, 1000, between, 0, NULL, NULL));
    rig_assert_holds(to, noise, sizeof between);
    clReleaseMemObject(from);
    clReleaseMemObject(to);
}

TEST(a_rect_read_leaves_the_gaps_alone)
{
    uint8_t device[2][4][16], host[3][5][10], expected[3][5][10];
    for (size_t i = 0; i < sizeof device; i++)
        ((uint8_t *)device)[i] = (uint8_t)i;
    memset(host, 0xee, sizeof host);
    memcpy(expected, host, sizeof host);
    for (size_t z = 0; z < 2; z++)
        for (size_t y = 0; y < 3; y++)
            memcpy(&expected[z + 1][y + 2][3], &device[z][y + 1][5], 6);

    cl_mem buffer = rig_buffer(CL_MEM_COPY_HOST_PTR, sizeof device, device);
    assert_ok(clEnqueueReadBufferRect(rig.queue, buffer, CL_TRUE, (size_t[]){5, 1, 0},
                                      (size_t[]){3, 2, 1}, (size_t[]){6, 3, 2}, 16, 64, 10, 50,
                                      host, 0, NULL, NULL));
    assert_memory_equal(host, expected, sizeof host);
    clReleaseMemObject(buffer);
}

static void *map(cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size)
{
    cl_int status;
    void *pointer = clEnqueueMapBuffer(rig.queue, buffer, blocking, flags, offset, size, 0, NULL,
                                       NULL, &status);
    assert_ok(status);
    return pointer;
}

TEST(a_sub_buffer_maps_into_its_parents_host_memory)
{
    cl_int host[512] = {0};
    cl_mem parent = rig_buffer(CL_MEM_USE_HOST_PTR, sizeof host, host);
    cl_mem view = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){1024, 64}, NULL);
    clReleaseMemObject(parent);
    rig_add(rig.queue, view, 9, NULL, NULL);
    cl_int *mapped = map(view, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 8);
    assert_ptr_equal(mapped, &host[256]);
    assert_int_equal(ASK(cl_uint, clGetMemObjectInfo, view, CL_MEM_MAP_COUNT), 1);
    *mapped += 80;
    assert_int_equal(clEnqueueUnmapMemObject(rig.queue, view, host, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_ok(clEnqueueUnmapMemObject(rig.queue, view, mapped, 0, NULL, NULL));
    assert_int_equal(rig_peek(rig.queue, view), 89);
    clReleaseMemObject(view);
}

TEST(an_unmap_ahead_of_its_maps_end_changes_nothing)
{
    AUTO_FREE uint8_t *noise = rig_noise(MIB, 4);
    cl_mem buffer = rig_buffer(CL_MEM_COPY_HOST_PTR, MIB, noise);
    void *mapped = map(buffer, CL_FALSE, CL_MAP_WRITE, 0, MIB);
    assert_ok(clEnqueueUnmapMemObject(rig.queue, buffer, mapped, 0, NULL, NULL));
    mapped = map(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 100, 50);
    memset(mapped, 7, 50);
    memset(noise + 100, 7, 50);
    assert_ok(clEnqueueUnmapMemObject(rig.queue, buffer, mapped, 0, NULL, NULL));
    rig_assert_holds(buffer, noise, MIB);

    map(buffer, CL_FALSE, CL_MAP_READ, 0, MIB);
    clReleaseMemObject(buffer);
    assert_ok(clFinish(rig.queue));
}

TEST(host_access_flags_are_enforced_here)
{
    cl_int value = 3, status;
    cl_mem buffer = rig_buffer(CL_MEM_HOST_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, 4, &value);
    assert_int_equal(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL),
                     CL_INVALID_OPERATION);
    clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, &status);
    assert_int_equal(status, CL_INVALID_OPERATION);
    assert_non_null(map(buffer, CL_TRUE, CL_MAP_WRITE, 0, 4));
    clReleaseMemObject(buffer);
}

static void check_image(cl_image_desc description, size_t rows, size_t slices, bool layers_are_rows)
{
    const size_t row = 40, slice = layers_are_rows ? 2 * row : (rows + 1) * row;
    const size_t step = layers_are_rows ? slice : row, region[] = {7, rows, slices};
    AUTO_FREE uint8_t *host = rig_noise(KIB, description.image_type);
    description.image_width = 7;
    description.image_row_pitch = row;
    description.image_slice_pitch = slices > 1 || layers_are_rows ? slice : 0;
    cl_int status;
    cl_mem image = clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &bytes_format, &description,
                                 host, &status);
    assert_ok(status);

    size_t row_pitch, slice_pitch;
    uint8_t *mapped = clEnqueueMapImage(rig.queue, image, CL_TRUE, CL_MAP_WRITE, corner, region,
                                        &row_pitch, &slice_pitch, 0, NULL, NULL, &status);
    assert_ok(status);
    size_t last =
        (slices - 1) * slice_pitch + (rows - 1) * (layers_are_rows ? slice_pitch : row_pitch);
    host[(slices - 1) * slice + (rows - 1) * step] = ++mapped[last];
    assert_ok(clEnqueueUnmapMemObject(rig.queue, image, mapped, 0, NULL, NULL));

    uint8_t tight[KIB];
    assert_ok(
        clEnqueueReadImage(rig.queue, image, CL_TRUE, corner, region, 0, 0, tight, 0, NULL, NULL));
    for (size_t z = 0; z < slices; z++)
        for (size_t y = 0; y < rows; y++)
            assert_memory_equal(tight + (z * rows + y) * 28, host + z * slice + y * step, 28);
    clReleaseMemObject(image);
}

TEST(every_type_of_image_honours_its_pitches)
{
    check_image((cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D}, 1, 1, false);
    check_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_array_size = 3}, 3, 1, true);
    check_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, .image_height = 4}, 4, 1, false);
    check_image(
        (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, .image_height = 4, .image_array_size = 2}, 4,
        2, false);
    check_image((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, .image_height = 4, .image_depth = 3}, 4, 3,
                false);
}

TEST(an_unset_buffer_field_is_not_followed)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D, 2, 2, .image_depth = 2};
    memset(&description.buffer, 0x55, sizeof description.buffer);
    cl_int status;
    assert_null(clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &description,
                              NULL, &status));
    assert_int_equal(status, CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST(an_image_over_a_buffer_shares_its_bytes)
{
    uint8_t expected[16] = {[4] = 1, 2, 3, 4};
    cl_mem buffer = rig_buffer(0, sizeof expected, NULL);
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, .buffer = buffer};
    cl_mem image = clCreateImage(rig.context, 0, &bytes_format, &description, NULL, NULL);
    assert_ok(clEnqueueFillImage(rig.queue, image, (cl_uint[]){1, 2, 3, 4}, (size_t[]){1, 0, 0},
                                 (size_t[]){1, 1, 1}, 0, NULL, NULL));
    rig_assert_holds(buffer, expected, sizeof expected);
    clReleaseMemObject(buffer);
    clReleaseMemObject(image);
}

TEST(a_kernel_takes_images_samplers_and_local_memory)
{
    uint8_t pixels[2][2][4] = {[1][0] = {42}};
    cl_mem image =
        clCreateImage2D(rig.context, CL_MEM_COPY_HOST_PTR, &bytes_format, 2, 2, 0, pixels, NULL);
    cl_mem out = rig_buffer(0, 4, NULL);
    cl_sampler edge =
        clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel kernel = rig_kernel(rig.program, "sample");
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_MEM_OBJECT);
    assert_ok(clSetKernelArg(kernel, 0, sizeof image, &image));
    assert_ok(clSetKernelArg(kernel, 1, sizeof edge, &edge));
    assert_ok(clSetKernelArg(kernel, 2, 1024 * MIB, NULL));
    assert_int_equal(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    assert_ok(clSetKernelArg(kernel, 3, sizeof out, &out));
    assert_int_equal(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    assert_ok(clSetKernelArg(kernel, 2, 4, NULL));

    cl_kernel clone = clCloneKernel(kernel, NULL);
    assert_ok(clEnqueueTask(rig.queue, clone, 0, NULL, NULL));
    clReleaseKernel(clone);
    clReleaseMemObject(image);
    assert_int_equal(rig_peek(rig.queue, out), 42);
    assert_int_equal(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    clReleaseKernel(kernel);
    clReleaseSampler(edge);
    clReleaseMemObject(out);
}

static char farewells[8];

static void say_farewell(UNUSED cl_mem memory, void *letter)
{
    farewells[strlen(farewells)] = *(char *)letter;
}

TEST(destructors_run_newest_first_once_nothing_needs_the_object)
{
    cl_mem parent = rig_buffer(0, KIB, NULL);
    cl_mem view =
        clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);
    assert_ok(clSetMemObjectDestructorCallback(parent, say_farewell, "a"));
    assert_ok(clSetMemObjectDestructorCallback(parent, say_farewell, "b"));
    assert_ok(clSetMemObjectDestructorCallback(view, say_farewell, "v"));
    clReleaseMemObject(parent);
    assert_string_equal(farewells, "");
    clReleaseMemObject(view);
    assert_string_equal(farewells, "vba");
}

TEST(the_servers_memory_limit_is_shown_and_kept)
{
    cl_ulong limit = ASK(cl_ulong, clGetDeviceInfo, rig.device, CL_DEVICE_GLOBAL_MEM_SIZE);
    assert_int_equal(limit, 256 * MIB);
    cl_int status;
    assert_null(clCreateBuffer(rig.context, 0, 257 * MIB, NULL, &status));
    assert_int_equal(status, CL_INVALID_BUFFER_SIZE);
    for (int round = 0; round < 2; round++) {
        cl_mem most = rig_buffer(0, 200 * MIB, NULL);
        assert_null(clCreateBuffer(rig.context, 0, 100 * MIB, NULL, &status));
        assert_int_equal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        assert_ok(clFinish(rig.queue));
        clReleaseMemObject(most);
    }
}

TEST(what_one_context_has_released_is_free_for_another)
{
    cl_context contexts[] = {rig.context, clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL)};
    cl_command_queue queues[] = {rig.queue, clCreateCommandQueue(contexts[1], rig.device, 0, NULL)};
    for (cl_int round = 0; round < 4; round++) {
        cl_mem most = clCreateBuffer(contexts[round % 2], 0, 130 * MIB, NULL, NULL);
        assert_ok(clEnqueueFillBuffer(queues[round % 2], most, &round, sizeof round, 0, 130 * MIB,
                                      0, NULL, NULL));
        assert_int_equal(rig_peek(queues[round % 2], most), round);
        clReleaseMemObject(most);
    }
    clReleaseCommandQueue(queues[1]);
    clReleaseContext(contexts[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_big_write_goes_out_while_a_big_read_comes_back),
        cmocka_unit_test(a_write_takes_what_an_earlier_read_put_there),
        cmocka_unit_test(a_rect_read_leaves_the_gaps_alone),
        cmocka_unit_test(a_sub_buffer_maps_into_its_parents_host_memory),
        cmocka_unit_test(an_unmap_ahead_of_its_maps_end_changes_nothing),
        cmocka_unit_test(host_access_flags_are_enforced_here),
        cmocka_unit_test(every_type_of_image_honours_its_pitches),
        cmocka_unit_test(an_unset_buffer_field_is_not_followed),
        cmocka_unit_test(an_image_over_a_buffer_shares_its_bytes),
        cmocka_unit_test(a_kernel_takes_images_samplers_and_local_memory),
        cmocka_unit_test(destructors_run_newest_first_once_nothing_needs_the_object),
        cmocka_unit_test(the_servers_memory_limit_is_shown_and_kept),
        cmocka_unit_test(what_one_context_has_released_is_free_for_another),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
