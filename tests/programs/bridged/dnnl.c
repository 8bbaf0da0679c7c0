// SPDX-License-Identifier: MIT
/* Has oneDNN, which marks each primitive as an ITT task, run one three times. */
#include <dnnl.h>
#include <err.h>
#include <stdio.h>

#define CHECK(call)                           \
	do {                                  \
		if ((call) != dnnl_success)   \
			errx(1, "%s", #call); \
	} while (0)

int main(void)
{
	float values[] = { -1, 2, -3, 4 };
	dnnl_primitive_desc_t description;
	dnnl_eltwise_desc_t operation;
	dnnl_primitive_t primitive;
	dnnl_memory_desc_t layout;
	dnnl_engine_t engine;
	dnnl_stream_t stream;
	dnnl_memory_t memory;

	CHECK(dnnl_engine_create(&engine, dnnl_cpu, 0));
	CHECK(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
	CHECK(dnnl_memory_desc_init_by_tag(&layout, 1, (dnnl_dims_t){ 4 }, dnnl_f32, dnnl_a));
	CHECK(dnnl_memory_create(&memory, &layout, engine, values));
	CHECK(dnnl_eltwise_forward_desc_init(&operation, dnnl_forward_inference, dnnl_eltwise_relu,
					     &layout, 0.5F, 0));
	CHECK(dnnl_primitive_desc_create(&description, &operation, NULL, engine, NULL));
	CHECK(dnnl_primitive_create(&primitive, description));
	for (int i = 0; i < 3; i++) {
		dnnl_exec_arg_t arguments[] = { { DNNL_ARG_SRC, memory },
						{ DNNL_ARG_DST, memory } };

		CHECK(dnnl_primitive_execute(primitive, stream, 2, arguments));
	}
	printf("%g %g\n", values[0], values[1]);
	return 0;
}
