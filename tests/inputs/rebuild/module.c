/* An extension whose spin(n) is busy below a call, and whose through(f) calls back into Python. */
#include <Python.h>

/* A test varies a build by these. */
#ifndef ANSWER
#define ANSWER 1
#endif
#ifndef EFFORT
#define EFFORT 1
#endif
#ifndef BEFORE_SPINNING
#define BEFORE_SPINNING
#endif
int helper(int x);

__attribute__((noinline)) static long step(long value)
{
    for (volatile int i = 0; i < 100; i++)
        value += i;
    return value;
}

static long (*volatile stepper)(long) = step;

static PyObject *spin(PyObject *module, PyObject *count)
{
    (void)module;
    BEFORE_SPINNING;
    long value = 0;
    for (long left = EFFORT * PyLong_AsLong(count); left > 0; left--)
        value = stepper(value);
    return PyLong_FromLong(value);
}

static PyObject *through(PyObject *module, PyObject *function)
{
    (void)module;
    PyObject *result = PyObject_CallNoArgs(function);
    Py_XDECREF(result);
    return result ? PyLong_FromLong(0) : NULL;
}

static PyObject *answer(PyObject *module, PyObject *none)
{
    (void)module, (void)none;
    return PyLong_FromLong(ANSWER);
}

static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL},
                                {"spin", spin, METH_O, NULL},
                                {"through", through, METH_O, NULL},
#ifdef FEATURE
                                {"feature", spin, METH_O, NULL},
#endif
                                {NULL, NULL, 0, NULL}};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void)
{
#ifdef CRASH
    abort();
#endif
#ifdef PREPARED
    if (!PySys_GetObject("is_prepared"))
        return PyErr_Format(PyExc_ImportError, "import the Python module first");
#endif
    return PyModuleDef_Init(&definition);
}
