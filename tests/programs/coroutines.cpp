// SPDX-License-Identifier: MIT
// Two coroutines take turns. Their regions are spans, or with an argument, plain ones that cannot nest.
#include <coroutine>
#include <deque>
#include <perfgate/region.h>
#include <thread>

#include "work.h"

static std::deque<std::coroutine_handle<>> ready;

struct task {
	struct promise_type {
		task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<> handle;
};

struct turn : std::suspend_always {
	long marks;

	void await_suspend(std::coroutine_handle<> handle)
	{
		ready.push_back(handle);
	}
	long await_resume()
	{
		return marks;
	}
};

struct reply {
	turn operator co_await() const
	{
		return { {}, 3 };
	}
};

static task spanned(const char *name, long marks)
{
	perfgate::async_region request(name);

	make_marks(co_await request(turn{ {}, marks }));
	perfgate::async_region query("query", request);

	make_marks(co_await query(reply{}));
}

static task cancelled()
{
	perfgate::async_region request("cancelled");

	co_await request(std::suspend_always{});
}

static task plain(const char *name, long marks)
{
	PERFGATE_REGION(name);

	make_marks(co_await turn{ {}, marks });
}

static void run_one()
{
	std::coroutine_handle<> next = ready.front();

	ready.pop_front();
	next.resume();
}

int main(int argc, char **)
{
	auto *start = argc > 1 ? plain : spanned;

	start("heavy", 30);
	start("light", 1);
	if (argc == 1) {
		cancelled().handle.destroy();
		std::thread(run_one).join();
	}
	while (!ready.empty())
		run_one();
	make_marks(100);
}
