// The fly camera, culling, sorting and the first view, with no device.
#include "scene/room.h"
#include "support/test.h"

static float random_number(uint64_t *seed, float reach)
{
    return ((float)test_below(seed, 2001) / 1000 - 1) * reach;
}

static vec3s random_point(uint64_t *seed, float reach)
{
    vec3s point;
    for (int axis = 0; axis < 3; axis++)
        point.raw[axis] = random_number(seed, reach);
    return point;
}

// Above 1 for a point outside the frame.
static float frame_place(const fly_camera *viewer, float aspect, vec3s point)
{
    fly_axes axes = fly_axes_of(viewer);
    vec3s offset = glms_vec3_sub(point, viewer->eye);
    float half = glms_vec3_dot(offset, axes.forward) * tanf(viewer->fov / 2);
    float aside = fmaxf(fabsf(glms_vec3_dot(offset, axes.right)) / aspect, fabsf(glms_vec3_dot(offset, axes.up)));
    return half > 0 ? aside / half : INFINITY;
}

static void test_the_first_view_fits_and_culling_loses_nothing(void **state)
{
    (void)state;
    for (uint64_t round = 1, seed = 1; round < 2000; round++) {
        vec3s centre = random_point(&seed, 50), reach = glms_vec3_abs(random_point(&seed, 10));
        float aspect = exp2f(random_number(&seed, 2)), widest = 0;
        const fly_subject subject = {.bounds = {glms_vec3_sub(centre, reach), glms_vec3_add(centre, reach)}};
        fly_camera viewer = fly_first_view(&(settings){0}, &subject, aspect);
        for (int corner = 0; corner < 8; corner++) {
            vec3s way = {{corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1}};
            widest = fmaxf(widest, frame_place(&viewer, aspect, glms_vec3_add(centre, glms_vec3_mul(way, reach))));
        }
        assert_true(widest > 0.85F && widest < 1);

        viewer =
            fly_ahead(viewer, &(fly_motion){.yaw = random_number(&seed, 1.5F), .pitch = random_number(&seed, 1)}, 1);
        fly_axes axes = fly_axes_of(&viewer);
        vec3s inside = glms_vec3_add(centre, glms_vec3_mul(random_point(&seed, 1), reach));
        float place = frame_place(&viewer, aspect, inside);
        assert_true(place > 0.999F || fly_sees(&viewer, &axes, aspect, centre, reach));
        assert_true(place < 1.001F || !fly_sees(&viewer, &axes, aspect, inside, (vec3s){0}));
    }
}

static void test_a_room_is_seen_from_inside_and_its_walls_are_sorted(void **state)
{
    (void)state;
    scene_vertex vertices[8] = {0};
    for (int i = 0; i < 24; i++)
        vertices[i / 3].position[i % 3] = (i / 3) >> (i % 3) & 1 ? 1 : -1;
    uint32_t indices[36] = {0, 2, 6, 0, 6, 4, 1, 7, 3, 1, 5, 7, 0, 5, 1, 0, 4, 5,
                            2, 3, 7, 2, 7, 6, 0, 1, 3, 0, 3, 2, 4, 7, 5, 4, 6, 7};
    scene_instance instance = {{{5, 0, 0, 0}, {0, 1.5F, 0, 0}, {0, 0, -3, 0}}, 0};
    scene_tables scene = {.counts = {8, 36, 1, 1, 1}};
    scene.vertices = vertices;
    scene.indices = indices;
    scene.meshes = &(scene_mesh){0, 8, 0, 36, 0};
    scene.instances = &instance;
    scene.materials = &(scene_material){.flags = MATERIAL_BLEND};
    draw_order order;
    assert_true(order_open(&order, &scene));
    fly_subject subject = scene_subject(&order);
    assert_true(subject.has_view && subject.eye.x > 2 && subject.eye.x < 5 && subject.forward.x < 0);

    const fly_camera viewer = {.eye = {{0, 0, 9}}, .fov = 1};
    order_update(&order, &viewer, 1);
    assert_int_equal(order.sorted_count, 36);
    for (int i = 0; i < 6; i++)
        assert_true(order.sorted[i] >= 4 && order.sorted[30 + i] < 4);

    for (int i = 0; i < 36; i += 3) {
        uint32_t first = indices[i];
        indices[i] = indices[i + 1];
        indices[i + 1] = first;
    }
    assert_false(scene_subject(&order).has_view);
    order_close(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_first_view_fits_and_culling_loses_nothing),
        cmocka_unit_test(test_a_room_is_seen_from_inside_and_its_walls_are_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
