/* An FMI 2.0 unit, for model exchange and co-simulation: a tank that three heaters warm. */
#include <math.h>
#include <stdlib.h>
#include "fmi2Functions.h"

enum { T, RATE, POWER1, POWER2, POWER3, LOSS, MASS, COST, LAYERS, COUNT };
static const double AMBIENT = 293.15, WATER = 4180;

static double conductance(double *v) { return v[LOSS] / v[LAYERS]; }
static double power(double *v) { return v[POWER1] + v[POWER2] + v[POWER3]; }

static void update(double *v) {
    v[RATE] = (power(v) - conductance(v) * (v[T] - AMBIENT)) / (v[MASS] * WATER);
    v[COST] = power(v) / 100 + 3 * v[LAYERS];
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *calls, fmi2Boolean shown, fmi2Boolean log) {
    double *v = calloc(COUNT, sizeof(double));
    v[T] = AMBIENT, v[LOSS] = 10, v[MASS] = 5, v[LAYERS] = 1;
    v[POWER1] = v[POWER2] = v[POWER3] = 100;
    return v;
}

void fmi2FreeInstance(fmi2Component v) { free(v); }

#define ACCESS(Name, Type, statement)                                                        \
    fmi2Status Name(fmi2Component c, const fmi2ValueReference at[], size_t n, Type them[]) { \
        double *v = c;                                                                       \
        update(v);                                                                           \
        for (size_t i = 0; i < n; i++) statement;                                            \
        return fmi2OK;                                                                       \
    }
ACCESS(fmi2GetReal, fmi2Real, them[i] = v[at[i]])
ACCESS(fmi2GetInteger, fmi2Integer, them[i] = v[at[i]])
ACCESS(fmi2SetReal, const fmi2Real, v[at[i]] = them[i])
ACCESS(fmi2SetInteger, const fmi2Integer, v[at[i]] = them[i])

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start, fmi2Boolean has_stop, fmi2Real stop) { return fmi2OK; }
fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return fmi2OK; }
fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    return ((double *)c)[MASS] > 0 ? fmi2OK : fmi2Error;
}
fmi2Status fmi2Terminate(fmi2Component c) { return fmi2OK; }

/* Co-simulation. It gives up when the water boils. */
fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean final) {
    double *v = c, steady = AMBIENT + power(v) / conductance(v);
    v[T] = steady + (v[T] - steady) * exp(-step * conductance(v) / (v[MASS] * WATER));
    v[RATE] = time;
    return v[T] < 373.15 ? fmi2OK : fmi2Discard;
}
fmi2Status fmi2GetBooleanStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Boolean *ended) {
    return *ended = fmi2True, fmi2OK;
}
fmi2Status fmi2GetRealStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Real *time) {
    return *time = ((double *)c)[RATE], fmi2OK;
}

/* Model exchange. */
fmi2Status fmi2NewDiscreteStates(fmi2Component c, fmi2EventInfo *info) {
    return *info = (fmi2EventInfo){0}, fmi2OK;
}
fmi2Status fmi2EnterContinuousTimeMode(fmi2Component c) { return fmi2OK; }
fmi2Status fmi2SetTime(fmi2Component c, fmi2Real time) { return fmi2OK; }
fmi2Status fmi2SetContinuousStates(fmi2Component c, const fmi2Real x[], size_t n) {
    return ((double *)c)[T] = x[0], fmi2OK;
}
fmi2Status fmi2GetContinuousStates(fmi2Component c, fmi2Real x[], size_t n) {
    return x[0] = ((double *)c)[T], fmi2OK;
}
fmi2Status fmi2GetNominalsOfContinuousStates(fmi2Component c, fmi2Real x[], size_t n) {
    return x[0] = 1, fmi2OK;
}
fmi2Status fmi2GetDerivatives(fmi2Component c, fmi2Real rates[], size_t n) {
    return update(c), rates[0] = ((double *)c)[RATE], fmi2OK;
}
fmi2Status fmi2GetEventIndicators(fmi2Component c, fmi2Real z[], size_t n) { return fmi2OK; }
