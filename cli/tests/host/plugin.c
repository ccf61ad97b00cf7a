/* A plugin that finds the functions of the InterpreterProxy by their positions. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

typedef long Word;
static Word (**table)();

#define minorVersion table[0]
#define popThenPush table[3]
#define stackFloatValue ((double (*)(Word)) table[8])
#define stackIntegerValue table[9]
#define stackValue table[11]
#define byteSizeOf table[14]
#define firstIndexableField table[22]
#define isBytes table[37]
#define floatObjectOf ((Word (*)(double)) table[48])
#define classArray table[59]
#define classByteArray table[61]
#define instantiate table[70]
#define become table[74]
#define failed table[76]
#define signalByTable table[82]
#define stringForCString table[86]
#define addGCRoot table[117]
#define primitiveFailFor table[119]
#define methodReturnValue table[132]
#define methodReturnReceiver table[165]

static Word kept;

const char *getModuleName(void) { return NAME " 1.0"; }

Word setInterpreter(Word (**functions)()) {
    table = functions;
    return minorVersion() >= MINOR;
}

Word initialiseModule(void) { return addGCRoot(&kept); }

void primitiveScale(void) {
    double product = stackFloatValue(1L) * stackIntegerValue(0L);
    if (!failed()) popThenPush(3L, floatObjectOf(product));
}

void primitiveFill(void) {
    Word bytes = stackValue(0L);
    if (!isBytes(bytes)) { primitiveFailFor(3L); return; }
    memset((void *) firstIndexableField(bytes), 'x', byteSizeOf(bytes));
    methodReturnValue(bytes);
}

/* Stores with no barrier, into an Array so large that it is made in old space. */
void primitiveWrap(void) {
    Word array = instantiate(classArray(), 100000L);
    ((Word *) firstIndexableField(array))[99999] = stringForCString("last");
    methodReturnValue(array);
}

void primitiveExchange(void) {
    Word former = kept ? kept : stackValue(0L);
    kept = stackValue(0L);
    methodReturnValue(former);
}

static void *ring(void *index) { return (void *) signalByTable(index); }

void primitiveRing(void) {
    pthread_t thread;
    pthread_create(&thread, 0, ring, (void *) stackIntegerValue(0L));
    methodReturnReceiver();
}

void primitiveUnbalanced(void) {}

void primitiveUnsupported(void) { become(stackValue(0L), stackValue(0L)); methodReturnReceiver(); }

/* These are names in the VM's executable. */
typedef struct { int session; int *record; } AsyncFile;
extern int sqUnixAsyncFileSessionID, *asyncFileAttach(AsyncFile *, int, int), asyncFileClose(AsyncFile *);
extern Word signalSemaphoreWithIndex(Word), success(Word);
extern void *sqGetInterpreterProxy(void);

static int *record;

static void onSignal(int number) { signalSemaphoreWithIndex(record[1]); }

/* Answers a pipe with something in it, whose semaphore a signal handler has signalled. */
void primitiveAttach(void) {
    int ends[2];
    Word handle = instantiate(classByteArray(), sizeof(AsyncFile));
    AsyncFile *file = (AsyncFile *) firstIndexableField(handle), closed;
    success(pipe(ends) == 0 && write(ends[1], "piped", 5) == 5 && sqGetInterpreterProxy() == table);
    asyncFileAttach(&closed, ends[1], 0);
    asyncFileClose(&closed);
    record = asyncFileAttach(file, ends[0], stackIntegerValue(0L));
    success(file->session == sqUnixAsyncFileSessionID && record[0] == ends[0] && !closed.record);
    signal(SIGALRM, onSignal);
    raise(SIGALRM);
    methodReturnValue(handle);
}
