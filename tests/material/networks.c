#include "checks.h"

static void test_small_networks(void **state)
{
    (void)state;
    const struct {
        txf_network network;
        float input, output;
    } cases[] = {
        {{1, 1, 1, {2}, .weights = (float[]){2, -1, 0, 1, 1, 1, 0}}, 3, 6},
        {{1, 1, 1, {1}, .weights = (float[]){1, 0, -1, 0}}, 2, -2},
        {{1, 1, 1, {1}, .weights = (float[]){1, 0, 1, 0}}, -5, 0},
        {{1, 1, 1, {1}, .weights = (float[]){1, 0, 1, 0}}, NAN, 0},
        {{1, 1, 1, {1}, .skip = true, .weights = (float[]){1, 0, 1, 0.5F, 3}}, -5, -14.5F},
    };
    for (size_t i = 0; i < TXFI_COUNT(cases); i++) {
        float value = cases[i].input;
        txf_network_eval(&cases[i].network, &value, &value);
        assert_near(value, cases[i].output, 0);
    }
    assert_int_equal(txf_network_weight_count(&(txf_network){3, 4, 2, {8, 5}, .skip = true}), 32 + 45 + 24 + 12);
    assert_int_equal(txf_network_weight_count(&(txf_network){.inputs = 65, .outputs = 1}), 0);
    assert_int_equal(txf_network_weight_count(&(txf_network){1, 1, 1, .hidden = {129}}), 0);
    assert_int_equal(txf_network_weight_count(&(txf_network){1, 1, .hidden_count = 9}), 0);
}

static void test_every_half_and_every_tie(void **state)
{
    (void)state;
    for (uint16_t half = 0; half < 0x7BFF; half++) {
        double value = (double)txf_half_value(half);
        double tie = (value + (double)txf_half_value((uint16_t)(half + 1))) / 2;
        assert_int_equal(txf_half_from(value), half);
        assert_int_equal(txf_half_from(-value), half | 0x8000);
        assert_int_equal(txf_half_from(tie), half + half % 2);
        assert_int_equal(txf_half_from(nextafter(tie, 0)), half);
        assert_int_equal(txf_half_from(nextafter(tie, 1e9)), half + 1);
    }
    assert_near(txf_half_value(1), 0x1p-24, 0);
    assert_near(txf_half_value(0xBC00), -1, 0);
    assert_near(txf_half_value(txf_half_from(65519.9)), 65504, 0);
    assert_true(isinf(txf_half_value(txf_half_from(65520))));
    assert_int_equal(txf_half_from(-(double)NAN), 0x7E00);
    assert_true(isnan(txf_half_value(0x7E00)));
}

static void test_the_two_roundings_differ(void **state)
{
    (void)state;
    // The product is 1 + 2^-9 + 2^-20, whose last part only a fused add keeps.
    const uint16_t weights[] = {txf_half_from(-1), txf_half_from(1 + 0x1p-10), 0};
    const float inputs[] = {1 + 0x1p-9F, 1 + 0x1p-10F};
    float out;
    txf_dense_half(weights, 2, 1, TXF_HALF_SEPARATE, inputs, &out);
    assert_near(out, 0, 0);
    txf_dense_half(weights, 2, 1, TXF_HALF_CONTRACTED, inputs, &out);
    assert_near(out, 0x1p-20, 0);
}

static void test_the_bounds_of_one_neuron(void **state)
{
    (void)state;
    txf_network network = {1, 1, .weights = (float[]){1, 0}};
    double both = 0x1p-11 + 0x1p-24;
    double product = 1 + 0x1p-24;
    double rounding = 2 * both * product;
    assert_near(txf_network_half_error(&network, (float[]){1}), 0x1p-24 + rounding + both * (product + rounding),
                1e-17);
    network = (txf_network){1, 1, 1, {2}, .weights = (float[]){2, -1, 0, 1, 1, -3, 0.5F}};
    assert_near(txf_network_activation_bound(&network, (float[]){-1}, (float[]){3}), 0.5 + 6 + 6, 0);
    network = (txf_network){1, 1, .weights = (float[]){0.125F, 0}};
    assert_near(txf_network_activation_bound(&network, (float[]){-8}, (float[]){3}), 8, 0);
}

static void test_the_bounds_hold_for_random_networks(void **state)
{
    (void)state;
    uint64_t random = 1;
    double closest = 0;
    for (int round = 0; round < 1500; round++) {
        txf_network network = {0};
        network.inputs = 1 + test_below(&random, 8);
        network.outputs = 1 + test_below(&random, 4);
        network.hidden_count = test_below(&random, 3);
        network.skip = round % 2;
        for (uint32_t i = 0; i < network.hidden_count; i++)
            network.hidden[i] = 1 + test_below(&random, 16);
        float weights[600];
        uint16_t halves[600];
        float values[8] = {0};
        double scale = ldexp(1, -(int)test_below(&random, 12));
        for (uint32_t i = 0; i < txf_network_weight_count(&network); i++) {
            weights[i] = (float)test_uniform(&random, -scale, scale);
            halves[i] = txf_half_from((double)weights[i]);
        }
        for (uint32_t i = 0; i < network.inputs; i++)
            values[i] = (float)test_uniform(&random, -1, 1);
        network.weights = weights;
        float single[4];
        txf_network_eval(&network, values, single);
        double bound = txf_network_half_error(&network, values);
        double reach = txf_network_activation_bound(&network, (float[]){-1, -1, -1, -1, -1, -1, -1, -1},
                                                    (float[]){1, 1, 1, 1, 1, 1, 1, 1});
        for (uint32_t rounding = TXF_HALF_SEPARATE; rounding <= TXF_HALF_CONTRACTED; rounding++) {
            float half[4];
            txf_network_eval_half(&network, halves, rounding, values, half);
            for (uint32_t i = 0; i < network.outputs; i++) {
                assert_near(half[i], single[i], bound);
                assert_near(single[i], 0, reach);
                closest = fmax(closest, fabs((double)(half[i] - single[i])) / bound);
            }
        }
    }
    assert_true(closest > 0.3);
}

static void test_a_batch_of_dense_layers(void **state)
{
    (void)state;
    enum { INPUTS = 150, OUTPUTS = 7, MOST = 200 };
    static float weights[(INPUTS + 1) * OUTPUTS];
    static float in[INPUTS * MOST];
    uint64_t random = 2;
    for (size_t i = 0; i < TXFI_COUNT(weights); i++)
        weights[i] = (float)test_uniform(&random, -1, 1);
    for (size_t i = 0; i < TXFI_COUNT(in); i++)
        in[i] = (float)test_uniform(&random, -1, 1);
    const size_t counts[] = {1, 63, 64, MOST};
    for (size_t i = 0; i < TXFI_COUNT(counts); i++) {
        float *out = test_present(malloc(OUTPUTS * counts[i] * sizeof *out));
        txf_dense_batch(weights, INPUTS, OUTPUTS, counts[i], in, out);
        for (size_t set = 0; set < counts[i]; set++) {
            float inputs[INPUTS];
            float wanted[OUTPUTS];
            for (size_t j = 0; j < INPUTS; j++)
                inputs[j] = in[j * counts[i] + set];
            txf_dense(weights, INPUTS, OUTPUTS, inputs, wanted);
            for (size_t j = 0; j < OUTPUTS; j++)
                assert_near(out[j * counts[i] + set], wanted[j], 2e-5);
        }
        free(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_networks),
        cmocka_unit_test(test_every_half_and_every_tie),
        cmocka_unit_test(test_the_two_roundings_differ),
        cmocka_unit_test(test_the_bounds_of_one_neuron),
        cmocka_unit_test(test_the_bounds_hold_for_random_networks),
        cmocka_unit_test(test_a_batch_of_dense_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
