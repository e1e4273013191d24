/*
 * The work runs on a thread of the extension's own, so its stacks hold no interpreter frames and the demo gives the
 * same result on a Python that was built without frame pointers.
 */
#include <Python.h>

#include <pthread.h>
#include <time.h>

#include "work.h"

enum { BOARD_SIZE = 11, NUMBERS = 20001 };

typedef struct {
    double seconds;
    long queens;
    unsigned long median;
} Job;

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void *worker(void *argument)
{
    Job *job = argument;
    do {
        job->queens = count_queens(BOARD_SIZE);
        job->median = random_median(NUMBERS);
    } while (thread_seconds() < job->seconds);
    return NULL;
}

static PyObject *work(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    if (!PyArg_ParseTuple(arguments, "d", &job.seconds))
        return NULL;
    pthread_t thread;
    errno = pthread_create(&thread, NULL, worker, &job);
    if (errno)
        return PyErr_SetFromErrno(PyExc_OSError);
    PyThreadState *state = PyEval_SaveThread();
    pthread_join(thread, NULL);
    PyEval_RestoreThread(state);
    return Py_BuildValue("lk", job.queens, job.median);
}

static PyMethodDef methods[] = {
    {"work", work, METH_VARARGS, "work(seconds): spends that much CPU time; returns (queens, median)."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fpdemo", .m_methods = methods};

PyMODINIT_FUNC PyInit_fpdemo(void)
{
    return PyModuleDef_Init(&definition);
}
