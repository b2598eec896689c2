# System V IPC and POSIX message queues.

enum ipc_key hex32: IPC_* PRIVATE
flags ipc_flags octal: IPC_* CREAT EXCL NOWAIT
flags shm_flags octal: IPC_* CREAT EXCL SHM_* HUGETLB=0o4000 NORESERVE=0o10000
flags attach_flags int: SHM_* RDONLY=0o10000 RND=0o20000 REMAP=0o40000 EXEC=0o100000
flags receive_flags int: IPC_* NOWAIT MSG_* NOERROR EXCEPT COPY
flags semaphore_flags short: IPC_* NOWAIT SEM_* UNDO
enum ipc_command int: * IPC_RMID IPC_SET IPC_STAT IPC_INFO
enum msg_command int: ipc_command * MSG_STAT MSG_INFO MSG_STAT_ANY
enum sem_command int: ipc_command * GETPID GETVAL GETALL GETNCNT GETZCNT SETVAL SETALL SEM_STAT
	SEM_INFO SEM_STAT_ANY
enum shm_command int: ipc_command * SHM_LOCK=11 SHM_UNLOCK=12 SHM_STAT=13 SHM_INFO=14
	SHM_STAT_ANY=15
enum ipc_call uint: * SEMOP SEMGET SEMCTL SEMTIMEDOP MSGSND MSGRCV MSGGET MSGCTL SHMAT SHMDT SHMGET
	SHMCTL
struct sembuf = struct sembuf { sem_num: uint, sem_op: int, sem_flg: semaphore_flags }

%none:
ipc(call: ipc_call, first: int, second: hex, third: hex, ptr: address, fifth: hex)
mq_unlink(u_name: text)
msgctl(msqid: int, cmd: msg_command, buf: address)
msgget(key: ipc_key, msgflg: ipc_flags)
msgrcv(msqid: int, msgp: address, msgsz: size, msgtyp: long, msgflg: receive_flags)
msgsnd(msqid: int, msgp: address, msgsz: size, msgflg: ipc_flags)
semctl(semid: int, semnum: int, cmd: sem_command, arg: hex)
semget(key: ipc_key, nsems: int, semflg: ipc_flags)
semop(semid: int, tsops: in sembuf[nsops], nsops: uint)
semtimedop(semid: int, tsops: in sembuf[nsops], nsops: uint, timeout: in timespec)
semtimedop_time64 = semtimedop with timespec=timespec64
shmctl(shmid: int, cmd: shm_command, buf: address)
shmget(key: ipc_key, size: size, shmflg: shm_flags)

%memory:
shmat(shmid: int, shmaddr: address, shmflg: attach_flags) -> address
shmdt(shmaddr: address)

%desc:
mq_getsetattr(mqdes: fd, u_mqstat: address, u_omqstat: address)
mq_notify(mqdes: fd, u_notification: in sigevent)
mq_open(u_name: text, oflag: open_flags, mode: switch(oflag & O_CREAT) { 0: none, else: mode },
	u_attr: address)
mq_timedreceive(mqdes: fd, u_msg_ptr: fill byte[msg_len], msg_len: size, u_msg_prio: out uint,
	u_abs_timeout: in timespec)
mq_timedreceive_time64 = mq_timedreceive with timespec=timespec64
mq_timedsend(mqdes: fd, u_msg_ptr: in byte[msg_len], msg_len: size, msg_prio: uint,
	u_abs_timeout: in timespec)
mq_timedsend_time64 = mq_timedsend with timespec=timespec64
